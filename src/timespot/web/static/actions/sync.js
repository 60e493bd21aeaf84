// Keeping the store's copy of the library as the server has it.
import { api } from "../core/api.js";
import { shortNames } from "../core/format.js";
import { state, update } from "../core/store.js";
import { messageOf, tell } from "./feedback.js";

const [EAGER, CALM] = [700, 2000]; // milliseconds between looks

/** @type {Promise<unknown>} */
let latest = Promise.resolve();

/** After whatever was asked before, so that an old answer never replaces a newer one. @param {() => Promise<void>} work */
export function inTurn(work) {
  const turn = latest.then(work);
  latest = turn.catch(() => {});
  return turn;
}

/** @param {Contents} contents @returns {Library} */
function asLibrary({ videos: placed, displaced, ...rest }) {
  const listed = [...placed, ...displaced];
  const labels = shortNames(listed.map(({ path }) => path));
  const videos = listed.map((video) => ({
    ...video,
    label: labels.get(video.path) ?? video.name,
    folder: video.path.slice(0, -video.name.length - 1),
    there: video.state === "ready" || video.state === "indexing",
  }));
  const [byId, byContent] = [new Map(videos.map((v) => [v.id, v])), new Map(videos.map((v) => [v.content, v]))];
  return { ...rest, videos, byId, byContent };
}

/** Only `inTurn`. */
export async function fetchChanges() {
  const status = await api("GET status", {});
  if (state.status && status.library !== state.status.library) return location.replace("./");
  const isNew = (/** @type {string} */ part) => status.revisions[part] !== state.status?.revisions[part];
  const [contents, notes, collections, steps] = await Promise.all([
    isNew("library") && api("GET library", {}),
    isNew("notes") && api("GET notes", {}),
    isNew("collections") && api("GET collections", {}),
    (isNew("steps") || isNew("notes")) && api("GET steps", {}),
  ]);
  const lists = steps && { ...steps, lists: steps.lists.map((list) => ({ placements: [], ...list })) };
  const fetched = { ...(notes && { notes }), ...(collections && { collections }), ...lists };
  for (const job of /** @type {const} */ (["teaching", "reel"])) {
    const wasCutShort = state.offline && state.status?.[job].state === "running" && status[job].state === "idle";
    if (wasCutShort) tell(`The viewer stopped during the ${job}. Start it again.`, { lasting: true });
  }
  update({
    status,
    offline: "",
    library: contents ? asLibrary(contents) : state.library,
    saved: Object.keys(fetched).length ? { ...state.saved, ...fetched } : state.saved,
  });
}

export const refresh = () => inTurn(fetchChanges).catch((error) => update({ offline: messageOf(error) }));

export async function keepInSync() {
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  for (;;) {
    const { indexing, teaching, reel } = state.status ?? {};
    const isMoving = indexing?.state === "working" || teaching?.state === "running" || reel?.state === "running";
    await new Promise((resolve) => setTimeout(resolve, isMoving ? EAGER : CALM));
    if (!document.hidden || reel?.state === "running") await refresh();
  }
}
