// What outlives a reload: the search in the address bar, and unfinished work in the browser's storage.
import { parts } from "../core/days.js";
import { isAsking } from "../core/selectors.js";
import { stored } from "../core/storage.js";
import { amend, follow, NO_SEARCH, state, update } from "../core/store.js";
import { setSearch } from "./searching.js";

/** For this tab alone. @type {(keyof State)[]} */
const OF_THE_TAB = [
  "conflicts",
  "past",
  "future",
  "watching",
  "side",
  "editing",
  "panel",
  "outlined",
  "runs",
  "corrected",
];

/** @param {Example} example */
const exampleText = (example) =>
  "picture" in example ? example.picture : `${example.video_id}@${example.start}-${example.end}`;

/** @param {string} text @returns {Example} */
function exampleFrom(text) {
  const [video_id, start, end] = text.split(/[@-]/).map(Number);
  return text.includes("@") ? { video_id, start, end } : { picture: text };
}

/** @param {Search} search */
function addressOf(search) {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(search)) {
    if (Array.isArray(value)) for (const example of value) parameters.append(name, exampleText(example));
    else if (value !== Reflect.get(NO_SEARCH, name)) parameters.set(name, String(value));
  }
  return parameters.size ? `?${parameters}` : "";
}

/** @returns {Search} */
function searchInAddress() {
  const parameters = new URLSearchParams(location.search);
  const entries = Object.entries(NO_SEARCH).map(([name, usual]) => {
    const given = parameters.get(name);
    if (Array.isArray(usual)) return [name, parameters.getAll(name).map(exampleFrom)];
    if (typeof usual === "boolean") return [name, given === "true"];
    if (name === "top" || name === "video") return [name, Number(given) || usual];
    return [name, name === "order" && given === "time" ? "first" : given || usual];
  });
  return Object.fromEntries(entries);
}

/** @param {Parameters<typeof stored>[0]} storage @param {keyof State} part @param {string} name */
function keepWhole(storage, part, name = part) {
  update({ [part]: stored(storage, name) ?? state[part] });
  follow(
    () => [state[part]],
    () => stored(storage, name, state[part]),
  );
}

/** Only the videos whose entry has changed are written, since other tabs keep theirs there too. @param {"chosen" | "pasted" | "drafts"} part */
function keepByVideo(part) {
  let written = stored("localStorage", part) ?? {};
  update({ [part]: written });
  const write = () => {
    const changed = Object.entries(state[part]).filter(([content, entry]) => entry !== written[content]);
    stored("localStorage", part, { ...stored("localStorage", part), ...Object.fromEntries(changed) });
    written = state[part];
  };
  follow(() => [state[part]], write);
}

/** The address may name one, as in "#runs". @returns {Panel} */
function firstPanel() {
  const named = /** @type {Panel[]} */ (["runs", "library", "kept", "notes"]).find(
    (name) => location.hash === `#${name}`,
  );
  return named ?? (isAsking(state.search) ? "results" : parts().length ? "outline" : "library");
}

export function remember() {
  setSearch(searchInAddress());
  for (const part of OF_THE_TAB) keepWhole("sessionStorage", part);
  keepWhole("sessionStorage", "edits", "unsaved");
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (arrival?.type !== "reload") update({ panel: firstPanel() });
  keepWhole("localStorage", "collection");
  keepByVideo("chosen");
  keepByVideo("pasted");
  keepByVideo("drafts");
  amend("playback", { time: state.watching?.moment?.start ?? state.watching?.view.start ?? 0 });
  addEventListener("popstate", () => {
    setSearch(searchInAddress());
    update({ panel: firstPanel() });
  });
  follow(
    () => [state.search],
    () => {
      document.title = state.search.q ? `${state.search.q} – timespot` : "timespot";
      const withoutTop = (/** @type {Search} */ search) => addressOf({ ...search, top: NO_SEARCH.top });
      const isNew = withoutTop(state.search) !== withoutTop(searchInAddress());
      history[isNew ? "pushState" : "replaceState"](null, "", addressOf(state.search) || location.pathname);
    },
  );
}
