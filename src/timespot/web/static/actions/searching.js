// Asking, narrowing and widening a search.
import { api } from "../core/api.js";
import { afterRender } from "../core/dom.js";
import { isAsking, subject, videoOf } from "../core/selectors.js";
import { amend, follow, NO_SEARCH, state, update } from "../core/store.js";
import { attempt, dismiss, newestOnly } from "./feedback.js";
import { refresh } from "./sync.js";

export const MOST_RESULTS = 1000;
const LARGEST_PICTURE = 64 * 2 ** 20;

const runSearch = newestOnly("search");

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
  const wasRead = state.search.q !== subject() || state.search.literal;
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

export function followSearch() {
  follow(
    () => [state.offline],
    () => state.offline || state.problems.search?.retry?.(),
  );
  follow(
    () => [state.search, canSearch()],
    () =>
      runSearch(async (signal) => {
        const { search, status } = state;
        const isRefinement = state.answer?.query === search.q && isAsking(search);
        if (!isRefinement) update({ answer: null });
        if (!isAsking(search) || !canSearch()) return;
        const results = await api("POST search", {}, search, signal);
        if (results.moments.some(({ content }) => !videoOf(content))) await refresh();
        if (!signal.aborted) update({ answer: { ...results, search, passes: status?.indexing.passes ?? [] } });
      }),
  );
}
