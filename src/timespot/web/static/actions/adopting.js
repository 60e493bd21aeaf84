// Moving into the library what timespot 0.2.0 kept in the browser: lists of steps, and edits that it had not saved.
import { newId } from "../core/edits.js";
import { listLike, videoOf, work } from "../core/selectors.js";
import { stored } from "../core/storage.js";
import { amend, follow, state, update } from "../core/store.js";
import { allSaved } from "./saving.js";
import { defaultName } from "./steps.js";

/** @typedef {{ text: string, placed: { text: string, span: Span | null, sure: boolean }[] | null }} OldList */

/** It did not say which steps had been corrected, so all count as such. @param {Video} video @param {OldList} old */
function adoptList(video, { text, placed }) {
  const { content } = video;
  if (!placed) {
    if (text && !state.pasted[content]) amend("pasted", { [content]: { name: "", text, seen: null } });
    return;
  }
  const places = placed.map(({ span, sure }) => ({
    start: span?.start ?? null,
    end: span?.end ?? null,
    match: sure,
    corrected: true,
    score: 1,
  }));
  const fits = (/** @type {StepList} */ { steps, placements }) => {
    const there = placements.find((each) => each.content === content)?.steps;
    return (
      !there || steps.every(({ id }, n) => there[id]?.start === places[n].start && there[id].end === places[n].end)
    );
  };
  const steps = placed.map(({ text }) => ({ id: newId(), text }));
  const known = work().lists.filter(listLike(steps)).find(fits);
  const list = known ?? { id: newId(), name: defaultName(video), steps, placements: [] };
  const after = Object.fromEntries(list.steps.map(({ id }, n) => [id, places[n]]));
  /** @type {Edit[]} */
  const edits = known ? [] : [{ kind: "list", before: null, after: list }];
  if (!list.placements.some((each) => each.content === content)) {
    edits.push({ kind: "steps", list: list.id, content, before: {}, after });
  }
  update({ edits: [...state.edits, ...edits] });
  amend("chosen", { [content]: list.id });
}

/** The browser's copy goes only once the library has it. That of a video which is away waits for it. */
async function adoptLists() {
  /** @type {[string, OldList][]} */
  const entries = Object.entries(stored("localStorage", "steps") ?? {});
  for (const [content, old] of entries) {
    const video = videoOf(content);
    if (!video) continue;
    adoptList(video, old);
    await allSaved();
    const list = state.saved.lists.find(({ id }) => id === state.chosen[content]);
    if (old.placed && !list?.placements.some((each) => each.content === content)) continue;
    stored("localStorage", "steps", { ...stored("localStorage", "steps"), [content]: undefined });
  }
}

/** @param {{ kind: string, collection: string, name: string, id: string, moment: Kept, position: number | null }} old
 * @returns {Edit} */
function asEdit({ kind, collection, name, id, moment, position }) {
  const whole = { id: collection, name, moments: [] };
  if (kind === "name") return { kind: "collection", before: null, after: whole };
  if (kind === "delete") return { kind: "collection", before: whole, after: null };
  const [before, after] = kind === "put" ? [null, moment] : [{ ...moment, id }, null];
  return { kind: "moment", collection, before, after, from: null, to: position ?? null };
}

export function adoptOldWork() {
  update({ edits: [...(stored("sessionStorage", "edits") ?? []).map(asEdit), ...state.edits] });
  stored("sessionStorage", "edits", null);
  follow(
    () => [state.library],
    () => adoptLists().catch(() => {}), // `saving` says why, and the browser keeps its copy
  );
}
