// What is worked out from the store. Bounds are kept in one place only, and every view reads them through here.
import { overlap } from "./spans.js";
import { derived, state } from "./store.js";

/** How far a result must overlap the one that a moment was kept from, to be taken for it. */
const SAME_RESULT = 0.55;

/** @param {string | undefined} content */
export const videoOf = (content) => state.library.byContent.get(content ?? "") ?? null;

export const watchedVideo = () => videoOf(state.watching?.content);

/** @param {Video | null} video */
export function whyAway(video) {
  if (!video) return "No longer in the library";
  return { missing: "File missing", changed: "File replaced", ready: "", indexing: "" }[video.state];
}

/** @param {Collection[]} all @param {Edit} edit @returns {Collection[]} */
export function edited(all, edit) {
  if (edit.kind === "delete") return all.filter(({ id }) => id !== edit.collection);
  if (edit.kind === "name" && !all.some(({ id }) => id === edit.collection)) {
    return [...all, { id: edit.collection, name: edit.name, moments: [] }];
  }
  return all.map((each) => {
    if (each.id !== edit.collection) return each;
    if (edit.kind === "name") return { ...each, name: edit.name };
    const id = edit.kind === "put" ? edit.moment.id : edit.id;
    const [old, others] = [each.moments.findIndex((m) => m.id === id), each.moments.filter((m) => m.id !== id)];
    if (edit.kind === "remove") return { ...each, moments: others };
    return { ...each, moments: others.toSpliced(edit.position ?? (old < 0 ? others.length : old), 0, edit.moment) };
  });
}

export const collections = derived(
  () => [state.collections, state.edits],
  () => state.edits.reduce(edited, state.collections),
);

/** @returns {Collection | null} */
export const currentCollection = () =>
  collections().find(({ id }) => id === state.collection) ?? collections().at(-1) ?? null;

/** @param {Collection | null} collection @param {Moment} moment */
function sameResultIn(collection, { content, origin }) {
  const plain = (/** @type {string} */ query) =>
    query
      .toLowerCase()
      .replace(/[\s.?!]+/g, " ")
      .trim();
  const isSame = (/** @type {Kept} */ kept) =>
    origin &&
    kept.origin &&
    kept.content === content &&
    plain(kept.origin.query) === plain(origin.query) &&
    overlap(kept.origin, origin) > SAME_RESULT;
  return collection?.moments.find(isSame);
}

/** Where a moment is kept: as itself in any collection, or as the same result in the current one. @param {Moment} moment */
export function keptAs(moment) {
  for (const collection of moment.id ? collections() : [currentCollection()]) {
    const kept = moment.id ? collection?.moments.find(({ id }) => id === moment.id) : sameResultIn(collection, moment);
    if (collection && kept) return { collection, moment: kept };
  }
  return null;
}

/** A moment as it is kept. A result that only another collection has takes just its bounds. @param {Moment} moment @returns {Moment} */
function asCorrected(moment) {
  const kept = keptAs(moment)?.moment;
  if (kept || moment.id) return kept ?? moment;
  const { start, end } =
    collections()
      .map((each) => sameResultIn(each, moment))
      .findLast(Boolean) ?? moment;
  return { ...moment, start, end };
}

/** @param {Search} search */
export const isAsking = ({ q, like, after, before, since, until }) =>
  Boolean(q || like.length || after || before || since || until);

/** What is being looked for, without any words about time. */
export function subject() {
  const { answer, search } = state;
  if (answer?.query !== search.q || !search.q) return search.q;
  return answer.understood.sentence === "the examples" ? "" : answer.understood.sentence;
}

/** The results in the order shown, where the matches of what was found lead. Those refused are gone at once. */
export const shownResults = derived(
  () => [state.answer, state.search, state.library, collections(), state.collection],
  () => {
    const [query, found] = [subject(), state.answer?.moments ?? []];
    const isRefused = (/** @type {Found} */ each) =>
      state.search.unlike.some(
        (not) => "video_id" in not && not.video_id === videoOf(each.content)?.id && overlap(not, each) > 0.3,
      );
    return found
      .filter((each) => !isRefused(each))
      .toSorted((a, b) => (state.answer?.verdict === "found" ? Number(b.match) - Number(a.match) : 0))
      .map((each) => {
        const { content, video, start, end, score, evidence } = each;
        const moment = { content, video, start, end, text: query, origin: { query, start, end, score, evidence } };
        return /** @type {Shown} */ ({ found: each, moment: asCorrected(moment), kept: keptAs(moment) !== null });
      });
  },
);

/** @type {StepList} */
const NO_STEPS = { text: "", placed: null, warnings: [], notes: [] };

export const stepList = (content = state.watching?.content ?? "") => state.steps[content] ?? NO_STEPS;

/** What is selected in the open video, but for a drag that is under way. */
export const settledSelection = derived(
  () => [state.watching?.moment, state.watching?.step, stepList(), collections(), state.collection],
  /** @returns {Moment | null} */
  () => {
    if (!state.watching) return null;
    const { content, moment, step } = state.watching;
    if (step === null) return moment && asCorrected(moment);
    const placed = stepList().placed?.[step];
    return placed?.span ? { content, video: watchedVideo()?.path ?? "", text: placed.text, ...placed.span } : null;
  },
);

export const selection = derived(
  () => [settledSelection(), state.dragged],
  () => {
    const moment = settledSelection();
    return moment && { ...moment, ...state.dragged };
  },
);

/** The words that the curve is of, and that accepting the selection would note. */
export const watchedSentence = () => settledSelection()?.text || subject();

/** @param {Moment} moment */
export function isWatched({ content, id, origin }) {
  const watched = settledSelection();
  if (watched?.content !== content) return false;
  return id ? watched.id === id : Boolean(origin && watched.origin && overlap(origin, watched.origin) === 1);
}
