// The moment on screen, and the buttons under it.
import { $, action, api, clock, download, fileName, parameters } from "./common.js";
import { player } from "./player.js";
import { draw, select, timeline } from "./timeline.js";

let curveRoute = null;

/** Play a moment. `search` is the search that found it, if one did. */
export async function watch(moment, search = null, stop = true) {
  if (!(await player.open(moment.video_id))) return;
  $("controls").hidden = false;
  $("accept").hidden = !search;
  Object.assign($("playing"), { textContent: fileName(moment.video), title: moment.video });
  timeline.marks = search?.moments.filter((other) => other.video_id === moment.video_id) ?? [];
  timeline.sentence = search?.query;
  player.play(moment.start, stop ? moment.end : Infinity);
  const route = search && `videos/${moment.video_id}/curve?${parameters({ q: search.query, model: search.model })}`;
  if (route !== curveRoute) [curveRoute, timeline.curve] = [route, null];
  select(moment);
  $("watch").scrollIntoView({ block: "nearest" });
  if (route && !timeline.curve) {
    const curve = await api(route);
    if (route === curveRoute) timeline.curve = curve;
    draw();
  }
}

player.addEventListener("change", () => {
  const label = player.playing ? "Pause" : "Play";
  if ($("play").textContent !== label) $("play").textContent = label;
  $("clock").value = `${clock(player.time)} / ${clock(player.duration, 0)}`;
});
$("play").onclick = () => player.toggle();
$("replay").onclick = () => player.play(timeline.selection.start, timeline.selection.end);
$("mute").onclick = () => ($("mute").ariaPressed = $("video").muted = !$("video").muted);
$("fullscreen").onclick = action(() => $("video").parentElement.requestFullscreen());
$("download").onclick = action(async () => {
  const { video_id, video, start, end } = timeline.selection;
  const name = `${fileName(video).replace(/\.\w+$/, "")} ${start.toFixed(1)}-${end.toFixed(1)}.mp4`;
  Object.assign($("download"), { disabled: true, textContent: "Cutting…" });
  await download(name, `videos/${video_id}/clip?${parameters({ start, end })}`).finally(() => {
    Object.assign($("download"), { disabled: false, textContent: "Download clip" });
  });
});
