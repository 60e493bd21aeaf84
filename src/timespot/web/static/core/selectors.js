// What is worked out from the store. Bounds are kept in one place only, and every view reads them through here.
import { applied } from "./edits.js";
import { day } from "./format.js";
import { isSameSpan, overlap } from "./spans.js";
import { derived, state } from "./store.js";

/** How far a result must overlap the one that a moment was kept from, to be taken for it. */
const SAME_RESULT = 0.55;

export const FIRST_COLLECTION = "Kept moments";

/** @param {string | undefined} content */
export const videoOf = (content) => state.library.byContent.get(content ?? "") ?? null;

export const watchedVideo = () => videoOf(state.watching?.content);

/** @param {Video | null} video */
export function whyAway(video) {
  if (!video) return "No longer in the library";
  return { missing: "File missing", changed: "File replaced", ready: "", indexing: "" }[video.state];
}

/** Those whose path or date has the typed words. @param {string} typed */
export function fitting(typed) {
  const plain = (/** @type {string} */ text) => text.normalize().toLowerCase();
  const spaced = (/** @type {string} */ text) => ` ${plain(text)} `.replace(/[\s,]+/g, " ");
  const words = plain(typed).split(/\s+/);
  return state.library.videos.filter(
    ({ path, recorded }) =>
      words.every((word) => plain(`${path} ${recorded ?? ""}`).includes(word)) ||
      (recorded && spaced(day(recorded)).includes(spaced(typed))),
  );
}

/** What people have made, with the edits that are not saved yet. */
export const work = derived(
  () => [state.saved, state.edits],
  () => state.edits.reduce(applied, state.saved),
);

export const collections = () => work().collections;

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

const ASKS =
  /[?？؟]$|^(what|which|who|why|how|(where|when)(['’]s| (did|do|does|is|are|was|were|has|have|had))|did|was|were) /i;

/** Whether it is answered in words. With examples, or with more than a plain look, it is a search. @param {Search} search */
export const isQuestion = ({ q, like, unlike, all, closer }) =>
  ASKS.test(q) && !like.length && !unlike.length && !all && !closer;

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

/** The open video's list: the one that was chosen for it, or else the latest that has been placed in it. */
export function stepList() {
  const [{ lists }, content] = [work(), state.watching?.content ?? ""];
  const isPlaced = (/** @type {StepList} */ { placements }) => placements.some((each) => each.content === content);
  return lists.find(({ id }) => id === state.chosen[content]) ?? lists.findLast(isPlaced) ?? null;
}

/** Tells whether a list has just those steps. @param {{ text: string }[]} wanted */
export const listLike = (wanted) => (/** @type {StepList} */ list) =>
  list.steps.length === wanted.length && list.steps.every(({ text }, n) => text === wanted[n].text);

export const placement = () => stepList()?.placements.find(({ content }) => content === state.watching?.content);

/** @param {StepList | null} list @param {Placement | undefined} where @returns {Step[]} */
const stepsIn = (list, where) =>
  (list?.steps ?? []).map(({ id, text }) => {
    const placed = where?.steps?.[id] ?? null;
    const { start = null, end = null } = placed ?? {};
    return { id, text, placed, span: start === null || end === null ? null : { start, end } };
  });

/** That list's steps in that video, with a drag that is under way. */
export const steps = derived(
  () => [stepList(), state.watching?.content, state.draggedSteps],
  () => state.draggedSteps ?? stepsIn(stepList(), placement()),
);

/** The list under Runs: the one that was chosen, or else the latest. */
export const comparedList = () => work().lists.find(({ id }) => id === state.runs.list) ?? work().lists.at(-1) ?? null;

/** In the library's order. @param {StepList} list @returns {Run[]} */
export function runsOf(list) {
  const placements = new Map(list.placements.map((each) => [each.content, each]));
  return state.library.videos.flatMap((video) => {
    const where = placements.get(video.content);
    return where && Object.keys(where.steps ?? {}).length
      ? [{ list, video, placement: where, steps: stepsIn(list, where) }]
      : [];
  });
}

export const pairedRuns = derived(
  () => [work().lists, state.library, state.pair?.list, state.pair?.contents],
  () => {
    const list = work().lists.find(({ id }) => id === state.pair?.list);
    return list ? runsOf(list).filter(({ video }) => state.pair?.contents.includes(video.content)) : [];
  },
);

/** What is selected in the open video, but for a drag of its handles that is under way. */
export const settledSelection = derived(
  () => [state.watching?.moment, state.watching?.step, steps(), collections(), state.collection],
  /** @returns {Moment | null} */
  () => {
    if (!state.watching) return null;
    const { content, moment, step } = state.watching;
    if (step === null) return moment && asCorrected(moment);
    const { text = "", span } = steps().find(({ id }) => id === step) ?? {};
    return span ? { content, video: watchedVideo()?.path ?? "", text, ...span } : null;
  },
);

export const selection = derived(
  () => [settledSelection(), state.dragged],
  () => {
    const moment = settledSelection();
    return moment && { ...moment, ...state.dragged };
  },
);

/** The words that the curve is of, and that accepting the selection would note: its own, or a later search's. */
export function watchedSentence() {
  const own = settledSelection()?.text ?? "";
  return state.watching?.asked === state.search.q ? own || subject() : subject() || own;
}

/** @param {Moment} moment */
export function isWatched(moment) {
  const [watched, { content, id, origin }] = [settledSelection(), moment];
  if (watched?.content !== content) return false;
  if (id) return watched.id === id;
  return origin
    ? origin.query === watched.origin?.query && overlap(origin, watched.origin) === 1
    : isSameSpan(moment, watched);
}
