// What outlives a reload: the search in the address bar, and unfinished work in the browser's storage.
import { isAsking } from "../core/selectors.js";
import { amend, follow, NO_SEARCH, state, update } from "../core/store.js";
import { setSearch } from "./searching.js";

/** For this tab alone. @type {(keyof State)[]} */
const OF_THE_TAB = ["edits", "watching", "side", "editing", "panel"];
/** For any later visit. @type {(keyof State)[]} */
const OF_THE_BROWSER = ["collection", "steps", "drafts"];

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

/** @param {() => Storage} storage @param {(keyof State)[]} parts */
function keepIn(storage, parts) {
  const key = `timespot-1-${state.status?.library}`;
  try {
    for (const part of parts) {
      const stored = storage().getItem(`${key}-${part}`);
      if (stored) update({ [part]: JSON.parse(stored) });
    }
  } catch {
    return; // the browser allows no storage
  }
  for (const part of parts) {
    follow(
      () => [state[part]],
      () => {
        try {
          storage().setItem(`${key}-${part}`, JSON.stringify(state[part]));
        } catch {} // it is full; the work is still in the page
      },
    );
  }
}

export function remember() {
  setSearch(searchInAddress());
  keepIn(() => sessionStorage, OF_THE_TAB);
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (arrival?.type !== "reload") update({ panel: isAsking(state.search) ? "results" : "library" });
  keepIn(() => localStorage, OF_THE_BROWSER);
  amend("playback", { time: state.watching?.moment?.start ?? state.watching?.view.start ?? 0 });
  addEventListener("popstate", () => {
    setSearch(searchInAddress());
    update({ panel: isAsking(state.search) ? "results" : "library" });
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
