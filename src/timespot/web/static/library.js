// The list of videos, and the menus that follow from it.
import { $, action, api, clock, element } from "./common.js";
import { watch } from "./watch.js";

const ADVICE = {
  indexing: "Being indexed. If that has stopped, run timespot index again.",
  missing: "Connect its drive, or run timespot index on its new place.",
  changed: "Run timespot index on it again.",
};
let shown = "";

function fill(menu, options, fallback) {
  const chosen = menu.value;
  menu.replaceChildren(...options.map(([label, value]) => new Option(label, value)));
  menu.value = options.some(([, value]) => value === chosen) ? chosen : fallback;
}

function row(video) {
  const moment = { video_id: video.id, video: video.path, start: 0, end: Math.min(10, video.duration) };
  const open = element("button", { className: "name", title: video.path }, video.name);
  open.onclick = action(() => watch({ ...moment }, null, false));
  const state = element("span", { className: `quiet ${video.state}`, title: ADVICE[video.state] ?? "" }, video.state);
  return element("li", {}, open, element("span", { className: "quiet" }, clock(video.duration, 0)), state);
}

export async function showLibrary() {
  const library = await api("library");
  if (JSON.stringify(library) === shown) return library;
  shown = JSON.stringify(library);
  const { videos, models, model, path } = library;
  const searchable = videos.filter((video) => video.state !== "indexing");
  fill($("scope"), [["All videos", ""], ...searchable.map((video) => [video.name, String(video.id)])], "");
  fill($("model"), models.map((name) => [name, name]), model);
  $("videos").replaceChildren(...videos.map(row));
  const length = clock(videos.reduce((sum, video) => sum + video.duration, 0), 0);
  const advice = Object.keys(ADVICE).filter((state) => videos.some((video) => video.state === state));
  $("library-summary").textContent = [
    videos.length ? `${videos.length} in the library, ${length} in all.` : "No videos yet.",
    ...advice.map((state) => `“${state}”: ${ADVICE[state]}`),
    `To add videos, run: timespot index FOLDER --library "${path}"`,
  ].join(" ");
  return library;
}
