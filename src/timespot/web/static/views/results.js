// The results, as a grid to scan.
import { keep, keepMatches } from "../actions/keeping.js";
import { canSearch, MOST_RESULTS, pointAt, refine, showMore } from "../actions/searching.js";
import { openMoment } from "../actions/watching.js";
import { afterRender, h, memo } from "../core/dom.js";
import { count, dayAndTime, length, percent, times } from "../core/format.js";
import { isAsking, isWatched, shownResults, videoOf } from "../core/selectors.js";
import { isSameSpan, overlap } from "../core/spans.js";
import { state, update } from "../core/store.js";
import { chips, options } from "./filters.js";
import { button, checkbox, empty, exporter, keepButton, problem, videoName } from "./parts.js";
import { previewing, still } from "./picture.js";
import { verdict } from "./verdict.js";

/** @type {Record<string, string>} */
const SOURCES = {
  picture: "Picture",
  speech: "Said",
  screen: "On screen",
  notes: "Your note",
  descriptions: "Machine-written",
  judge: "The judge saw",
};
const JUDGED = { yes: "Judge: yes", no: "Judge: no", unsure: "Judge: unsure" };
const GUESSES = { found: "Other guesses", unsure: "", absent: "The nearest, though none fits" };

/** @param {Reason} reason @param {boolean} isMatch */
function reason({ channel, pieces, source: own }, isMatch) {
  const source = own ? own[0].toUpperCase() + own.slice(1) : (SOURCES[channel] ?? channel);
  if (channel === "picture") {
    if (!state.answer?.understood.sentence) return h("p", { class: "reason" }, "Next to where that event may be");
    const { q, like } = state.answer.search;
    const basis = `your ${[q && "words", like.length && "examples"].filter(Boolean).join(" and ")}`;
    return h("p", { class: "reason" }, h("b", {}, `${source}: `), `${isMatch ? "looks" : "a little"} like ${basis}`);
  }
  const words = pieces.map(({ text, marked }) => (marked ? h("mark", {}, text) : text));
  const isReworded = isMatch && ["speech", "screen"].includes(channel) && !pieces.some(({ marked }) => marked);
  return h("p", { class: "reason" }, h("b", {}, `${source}${isReworded ? ", in other words" : ""}: `), "“", words, "”");
}

/** @param {Moment} moment */
const isCorrected = (moment) => !isSameSpan(moment, moment.origin ?? moment);

/** The judge's word on it, also while it is still at work on others. @param {Found} found */
function judgeOn(found) {
  const there = (state.jobs.verdicts?.judged ?? []).filter(
    (each) => each.video === found.video && each.query === state.answer?.understood.sentence && overlap(each, found),
  );
  return (there.find(({ judged }) => judged === "yes") ?? there.find((each) => overlap(each, found) > 0.5) ?? found)
    .judged;
}

/** @param {Shown} shown */
function card({ found, moment, kept }) {
  const [judged, frame] = [judgeOn(found), found === state.answer?.moments[0] ? state.answer.frame : null];
  const [video, name] = [videoOf(moment.content), `${videoName(moment)}, ${times(moment)}`];
  /** @param {"like" | "unlike"} side */
  const rerank = (side) => () => {
    pointAt(side, side === "like" ? moment : { ...moment, ...found });
    afterRender(() => document.getElementById("panel")?.focus({ preventScroll: true }));
  };
  const unlike = { class: "quiet", off: !video || video.only_words };
  return h(
    "li",
    { class: judged === "no" ? "card denied" : "card", "aria-current": isWatched(moment) },
    button(
      [
        still(
          video,
          frame ?? (moment.start + moment.end) / 2,
          judged && h("span", { class: `judged ${judged}` }, JUDGED[judged]),
          h("span", { class: "length" }, length(moment)),
        ),
        h(
          "strong",
          { class: "times" },
          times(moment),
          isCorrected(moment) && h("span", { class: "badge" }, "corrected"),
        ),
        h("span", { class: "name", title: found.video }, videoName(moment)),
      ],
      () => openMoment(moment),
      { class: "open", ...previewing(video, moment) },
    ),
    found.recorded && h("p", { class: "when" }, dayAndTime(found.recorded)),
    h(
      "div",
      { class: "reasons" },
      found.reasons.map((each) => reason(each, found.match)),
    ),
    h(
      "div",
      { class: "actions", role: "group", "aria-label": name },
      keepButton(kept, () => keep(moment)),
      button("More like this", rerank("like"), unlike),
      button("Not this", rerank("unlike"), unlike),
    ),
  );
}

/** @param {string} id @param {Shown[]} results */
function grid(id, results) {
  const cards = results.map((shown) => {
    const key = `${shown.found.content} ${shown.found.start} ${shown.found.end}`;
    return memo(key, [shown, isWatched(shown.moment), judgeOn(shown.found)], () => card(shown));
  });
  return results.length > 0 && h("ol", { id, class: id === "weak" ? "cards guesses" : "cards" }, cards);
}

/** How much of the library the answer is from, if not from all. @param {Pass[]} passes */
function coverage(passes) {
  const [quick, speech] = ["quick", "speech"].map((wanted) => passes.find(({ name }) => name === wanted));
  const lacks = (/** @type {Pass | undefined} */ pass) => pass && pass.videos_done < pass.videos;
  const parts = [
    quick &&
      lacks(quick) &&
      `This search covered ${quick.videos_done} of ${count(quick.videos, "video")} (${percent(quick.progress)} of the footage).`,
    speech && lacks(speech) && `Speech had been heard in ${speech.videos_done} of ${count(speech.videos, "video")}.`,
  ].filter(Boolean);
  const total = (/** @type {Pass[]} */ all) => all.reduce((sum, pass) => sum + pass.videos_done, 0);
  const hasGrown = total(state.status?.indexing.passes ?? []) > total(passes);
  if (!parts.length && !hasGrown) return null;
  const again = button("Search again", () => refine({ top: state.search.top }), { class: "link" });
  return h(
    "p",
    { id: "coverage", class: "remark" },
    parts.join(" "),
    hasGrown && [" More has been indexed since. ", again],
  );
}

/** @param {Answer} answer @param {Shown[]} results */
function answered(answer, results) {
  const [matches, weak] = [true, false].map((match) => results.filter(({ found }) => found.match === match));
  const isFound = answer.verdict === "found";
  const moments = results.map(({ found, moment, kept }) => ({
    ...moment,
    match: found.match || kept || isCorrected(moment),
  }));
  const sure = isFound ? moments.filter(({ match }) => match) : moments;
  const guesses = moments.length - sure.length;
  const hasMore =
    answer.moments.length === answer.search.top && !answer.understood.all && answer.search.top < MOST_RESULTS;
  return h(
    "div",
    { class: `answer ${state.jobs.verdicts ? "" : answer.verdict}`, "aria-busy": Boolean(state.busy.search) },
    coverage(answer.passes),
    answer.warnings.map((warning) => h("p", { class: "remark" }, warning)),
    isFound && grid("matches", matches),
    weak.length > 0 && GUESSES[answer.verdict] && h("h2", {}, GUESSES[answer.verdict]),
    grid("weak", isFound ? weak : results),
    results.length > 0 &&
      h(
        "div",
        { class: "row foot" },
        hasMore && button("Show more", showMore, { id: "more", off: state.busy.search || state.busy.verdicts }),
        h("span", { class: "grow" }),
        matches.length > 1 && button(`Keep ${matches.length} matches`, keepMatches),
        guesses > 0 &&
          sure.length > 0 &&
          checkbox(`With ${guesses} other ${guesses === 1 ? "guess" : "guesses"}`, state.withGuesses, (withGuesses) =>
            update({ withGuesses }),
          ),
        exporter(state.withGuesses || !sure.length ? moments : sure, answer.query),
      ),
    problem("export"),
  );
}

export function invitation() {
  if (canSearch()) {
    const tips =
      "Say what is seen, said or written, such as “a red car” or “when did she mention the warranty?”. Or drop a picture here.";
    return empty("Search your footage", h("p", {}, tips));
  }
  const stage = state.library.folders.length ? (state.status?.indexing.state ?? "") : "";
  /** @type {Record<string, string>} */
  const advice = {
    "": "Add a folder of videos first.",
    working: "Indexing has begun. Results will show here when the first video is ready.",
    paused: "Indexing is paused. Resume it in the library.",
  };
  return empty(
    "Nothing can be searched yet",
    h("p", {}, advice[stage] ?? "No video has been indexed. The library says why."),
    button("Go to the library", () => update({ panel: "library" })),
  );
}

/** @returns {View} */
export function resultsPanel() {
  const [{ answer, search, problems }, results] = [state, shownResults()];
  return [
    h("div", { class: "summary" }, chips(), options()),
    verdict(),
    problem("picture"),
    problem("search"),
    problem("verdicts"),
    (!isAsking(search) || !canSearch()) && invitation(),
    answer && !problems.search && answered(answer, results),
  ];
}
