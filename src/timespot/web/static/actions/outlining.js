// The chapters of a day, a folder or a video.
import { api } from "../core/api.js";
import { outlined } from "../core/days.js";
import { focusSoon } from "../core/dom.js";
import { derived, follow, state, update } from "../core/store.js";
import { attempt, newestOnly, tell } from "./feedback.js";
import { followed } from "./judging.js";

const load = newestOnly("outline");

/** @param {string} key A part's, or a video's content. */
export function showOutline(key) {
  if (state.panel !== "outline") focusSoon("#panel");
  update({ outlined: key, panel: "outline" });
}

/** All that the chapters on show depend on. While it stays the same they are not asked for again. */
const basis = derived(
  () => [outlined(), state.saved.notes, state.status],
  () => {
    const videos = outlined()?.videos ?? [];
    const notes = state.saved.notes.filter(({ video_id }) => videos.some(({ id }) => id === video_id));
    const speech = state.status?.indexing.passes.find(({ name }) => name === "speech");
    return JSON.stringify([videos.map((video) => [video.id, video.state]), notes, speech?.progress === 1]);
  },
);

/** @param {AbortSignal} signal */
async function fetchChapters(signal) {
  const [part, about] = [outlined(), basis()];
  if (!part || state.panel !== "outline" || state.offline || state.outline?.basis === about) return;
  const found = await api("POST outline", {}, { videos: part.videos.map(({ id }) => id), describe: false }, signal);
  update({ outline: { key: part.key, basis: about, ...found } });
}

/** @param {Part} part */
export function describe({ videos }) {
  return attempt("describing", async () => {
    const wanted = { videos: videos.map(({ id }) => id), describe: true };
    const { warnings } = await followed("describing", (job) => api("POST outline", { job }, wanted));
    if (warnings.length) tell(warnings.join(" "), { lasting: true });
    update({ outline: state.outline && { ...state.outline, basis: "" } });
    await load(fetchChapters);
  });
}

export function followOutline() {
  follow(
    () => [state.panel === "outline" && basis(), state.offline],
    () => load(fetchChapters),
  );
}
