// The library's folders, and how far each pass of indexing has got.
import { forgetFolder, pickFolder, setChannel, setNarration, showProblems, steer } from "../actions/footage.js";
import { downloadBackup, restoreBackup } from "../actions/safekeeping.js";
import { canSearch } from "../actions/searching.js";
import { h } from "../core/dom.js";
import { count, fileName, percent } from "../core/format.js";
import { state, update } from "../core/store.js";
import { judgeSetting } from "./judge.js";
import { bar, button, checkbox, fileButton, problem } from "./parts.js";

/** @type {Record<string, string>} */
const PASSES = { quick: "First look", picture: "Every second", speech: "Speech", screen: "Text on screen" };

/** @param {Indexing} indexing */
const isFinished = ({ passes }) => passes.every(({ videos, videos_done }) => videos_done === videos);

export function indexingBadge() {
  const indexing = state.status?.indexing;
  if (!indexing || indexing.state === "off" || indexing.state === "watching") return null;
  const running = indexing.passes.find((pass) => pass.running);
  const working = running ? `${PASSES[running.name]} ${percent(running.progress)}` : "Indexing…";
  const label = { working, paused: "Indexing paused", failed: "Indexing stopped" }[indexing.state];
  return button(label, () => update({ panel: "library" }), {
    id: "badge",
    class: indexing.state,
    title: "Show the indexing",
  });
}

/** @param {Indexing} indexing */
function headline(indexing) {
  const { state: stage, activity, progress, cancelled, passes } = indexing;
  const isPass = passes.some(({ running }) => running);
  if (stage === "working") return `${activity}${progress === null || isPass ? "…" : `: ${percent(progress)}`}`;
  if (stage === "paused")
    return `Paused. ${canSearch() ? "What is done can be searched." : "Nothing can be searched yet."}`;
  if (stage === "failed") return "Indexing has stopped.";
  const away = state.library.folders.filter(({ missing }) => missing).map(({ path }) => fileName(path));
  if (away.length) return `Not connected: ${away.join(", ")}. What was indexed there can still be searched.`;
  if (stage === "off") return "New videos in the library's folders are not being picked up.";
  if (cancelled) return "Cancelled. What is done can be searched, and new videos are still picked up.";
  if (!state.library.videos.length) return "There are no videos in these folders yet. New ones are picked up.";
  return isFinished(indexing) ? "Up to date. New videos are picked up." : "Not everything could be indexed.";
}

/** @param {Indexing} indexing */
function orders(indexing) {
  const { state: stage, cancelled } = indexing;
  /** @type {(label: string, order: Parameters<typeof steer>[0], key?: string) => Tag} */
  const order = (label, name, key = "main") => button(label, () => steer(name), { key, off: state.busy.indexing });
  const cancel = order("Cancel", "cancel", "cancel");
  if (stage === "working") return [order("Pause", "pause"), cancel];
  if (stage === "paused") return [order("Resume", "resume"), cancel];
  if (stage === "off") return order("Keep up to date", "resume");
  if (stage === "watching" && cancelled) return order("Index the rest", "finish");
  return (stage === "failed" || !isFinished(indexing)) && order("Try again", "resume");
}

/** @param {Pass} pass */
function passRow({ name, videos, videos_done, progress, running }) {
  return h(
    "li",
    { key: name, class: running ? "running" : null },
    h("span", {}, PASSES[name]),
    bar(progress, PASSES[name]),
    h("span", { class: "figure" }, `${videos_done.toLocaleString("en")} of ${videos.toLocaleString("en")}`),
  );
}

/** @param {Folder} folder */
function folderRow(folder) {
  const hint = "Tick this if the speech in these videos says what is being done. It then teaches, as notes do.";
  return h(
    "li",
    { key: folder.path, class: "row" },
    h(
      "span",
      { class: "grow path" },
      folder.path,
      folder.missing && h("span", { class: "badge bad" }, "not connected"),
    ),
    checkbox("Narrated", folder.narration, (isNarrated) => setNarration(folder, isNarrated), { title: hint }),
    button("Remove", () => forgetFolder(folder), { class: "quiet", "aria-label": `Remove ${folder.path}` }),
  );
}

export const restoreButton = () => fileButton("Restore a backup", restoreBackup, { id: "restore" }, ".zip");

/** @param {Indexing} indexing */
function settings({ skipped }) {
  const { folders, channels } = state.library;
  /** @type {(label: string, name: string) => Tag} */
  const channel = (label, name) => checkbox(label, channels.includes(name), (isWanted) => setChannel(name, isWanted));
  return h(
    "details",
    { id: "settings" },
    h("summary", {}, `${count(folders.length, "folder")} and settings`),
    h("ul", {}, folders.map(folderRow)),
    h("div", { class: "row" }, channel("Transcribe speech", "speech"), channel("Read text on screen", "screen")),
    judgeSetting(),
    skipped > 0 && button(`${count(skipped, "other file")} passed over`, showProblems, { class: "link" }),
    h(
      "div",
      { class: "row" },
      button(state.busy.backup ? "Backing up…" : "Download a backup", downloadBackup, {
        title: "Notes, collections, lists of steps, taught models and settings. It holds no footage.",
      }),
      restoreButton(),
    ),
    problem("backup"),
  );
}

export function indexingCard() {
  if (!state.status) return null;
  const [{ indexing, local }, { folders, videos }] = [state.status, state.library];
  return h(
    "section",
    { id: "indexing", "aria-label": "Indexing" },
    h(
      "div",
      { class: "row" },
      h(
        "p",
        { id: "headline", class: "grow" },
        folders.length ? headline(indexing) : "The library has no folders to watch.",
      ),
      local && [folders.length > 0 && orders(indexing), button("Add a folder", pickFolder, { key: "add" })],
    ),
    indexing.error && h("div", { class: "problem", role: "alert" }, h("p", {}, indexing.error)),
    problem("indexing"),
    videos.length > 0 && !isFinished(indexing) && h("ul", { class: "passes" }, indexing.passes.map(passRow)),
    local &&
      indexing.problems > 0 &&
      button(`${count(indexing.problems, "file")} with problems`, showProblems, { class: "link bad" }),
    local && settings(indexing),
  );
}
