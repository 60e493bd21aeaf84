// Asking, narrowing and widening a search.
import { api } from "../core/api.js";
import { parts } from "../core/days.js";
import { afterRender } from "../core/dom.js";
import { isAsking, isQuestion, subject, videoOf } from "../core/selectors.js";
import { amend, follow, NO_SEARCH, state, update } from "../core/store.js";
import { attempt, dismiss, newestOnly } from "./feedback.js";
import { followed, hasJudge } from "./judging.js";
import { refresh } from "./sync.js";

export const MOST_RESULTS = 1000;
const LARGEST_PICTURE = 64 * 2 ** 20;

const [runSearch, runJudge] = [newestOnly("search"), newestOnly("verdicts")];

export const canSearch = () => state.library.videos.some(({ searchable }) => searchable);

/** Whatever is selected stays so, and is still corrected where it is kept. @param {Search} search */
export const setSearch = (search) => update({ search, typed: search.q });

/** @param {Partial<Search>} change */
export function refine(change) {
  setSearch({ ...state.search, top: NO_SEARCH.top, ...change });
  dismiss("picture");
  update({ panel: "results" });
  afterRender(() => document.getElementById("panel")?.scrollIntoView({ block: "start" }));
}

/** A new sentence keeps where and how to search, but not what was said of the old one. Words may be added to a picture. */
export function submit() {
  const { search } = state;
  const q = state.typed.trim();
  if (!q && !search.like.length && parts().length) {
    setSearch(NO_SEARCH);
    return update({ panel: "outline" });
  }
  if (q === search.q) return refine({});
  const { order, all, since, until } = search.literal ? NO_SEARCH : search;
  const like = search.q && q ? [] : search.like.filter((example) => "picture" in example);
  refine({ q, like, unlike: [], after: null, before: null, literal: false, order, all, since, until });
}

export const showMore = () => amend("search", { top: Math.min(MOST_RESULTS, 2 * state.search.top) });

/** Drop a filter. If it was understood from the sentence, the rest of that is then asked for outright.
 * @param {Partial<Search>} change */
export function refineUnderstood(change) {
  const wasSetApart = Object.keys(change).some((name) => Reflect.get(state.search, name));
  if (!state.answer || wasSetApart) return refine(change);
  const { order, all, after, before, since, until } = state.answer.understood;
  const outright = { order: order === "best" ? null : order, all, after, before, since, until };
  const wasRead = state.search.q !== subject() || state.search.literal || (order !== "best" && !state.search.order);
  refine({ ...(wasRead && { ...outright, q: subject(), literal: true }), ...change });
}

/** @param {"like" | "unlike"} side @param {Example} example */
function addExample(side, example) {
  const isOther = (/** @type {Example} */ each) => JSON.stringify(each) !== JSON.stringify(example);
  const examples = { like: state.search.like.filter(isOther), unlike: state.search.unlike.filter(isOther) };
  const change = { ...examples, [side]: [...examples[side], example], top: state.search.top };
  if (side === "like") refine(change);
  else setSearch({ ...state.search, ...change }); // the user is reading on from there
}

/** @param {"like" | "unlike"} side @param {Moment} moment */
export function pointAt(side, { content, start, end }) {
  const video = videoOf(content);
  if (video) addExample(side, { video_id: video.id, start, end });
}

/** It takes the place of the last search, unless that had a picture too. Words that are newly typed go with it.
 * @param {File} file */
export function searchByPicture(file) {
  return attempt("picture", async () => {
    if (file.size > LARGEST_PICTURE)
      throw new Error("That file is over 64 MiB. To search by a picture, use a smaller one.");
    const example = await api("POST pictures", {}, file);
    const hasPicture = state.search.like.some((each) => "picture" in each);
    if (state.typed.trim() === state.search.q && !hasPicture) update({ typed: "" });
    if (state.typed.trim() !== state.search.q) submit();
    addExample("like", example);
  });
}

/** @param {Given<"POST search">} judging @param {AbortSignal} signal */
async function fetchAnswer(judging, signal) {
  const { search, status } = state;
  const { like, unlike, all, closer, ...question } = search;
  const results = await (isQuestion(search)
    ? api("POST ask", judging, question, signal)
    : api("POST search", judging, search, signal));
  if (results.moments.some(({ content }) => !videoOf(content))) await refresh();
  if (!signal.aborted) update({ answer: { ...results, search, passes: status?.indexing.passes ?? [] } });
}

/** The results on show stay meanwhile. @param {number} [budget] Seconds. */
export const askJudge = (budget) =>
  runJudge((signal) => followed("verdicts", (job) => fetchAnswer({ job, budget }, signal), signal));

/** First without the judge, which is at once. Another site can open this page, so a link alone sends no frame away.
 * @param {AbortSignal} signal */
async function answerSearch(signal) {
  const { search, answer, status } = state;
  runJudge(() => {});
  if (answer?.query !== search.q || !isAsking(search)) update({ answer: null });
  if (!isAsking(search) || !canSearch()) return;
  const mayJudge = hasJudge() && (!status?.judge.chosen?.sends_to || navigator.userActivation?.hasBeenActive);
  const isOnlyMore = answer?.understood.judge && answer.query === search.q && answer.search.top < search.top;
  if (!(mayJudge && isOnlyMore)) await fetchAnswer({ judge: false }, signal);
  if (mayJudge && !signal.aborted) askJudge();
}

export function followSearch() {
  follow(
    () => [state.offline],
    () => state.offline || state.problems.search?.retry?.(),
  );
  follow(
    () => [state.search, canSearch(), JSON.stringify(state.status?.judge)],
    () => runSearch(answerSearch),
  );
}
