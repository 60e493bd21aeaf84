// What heads the results: the answer in words, how far to believe it, and what would settle it.
import { hasJudge } from "../actions/judging.js";
import { pause, seek } from "../actions/player.js";
import { askJudge, refineUnderstood } from "../actions/searching.js";
import { openMoment } from "../actions/watching.js";
import { h } from "../core/dom.js";
import { clock } from "../core/format.js";
import { shownResults } from "../core/selectors.js";
import { state } from "../core/store.js";
import { judgeButton, progressOf } from "./judge.js";
import { button, icon, videoName } from "./parts.js";

const PATIENCE = 600; // seconds, for a judge that is asked to go on

/** The headline, and the rest. @param {Answer} answer @returns {[string, string]} */
function wording({ answer, quoted, verdict, conclusion, understood }) {
  if (!shownResults().length) return ["Nothing found.", "Try removing a filter."];
  if (answer) return [`${verdict === "found" ? "" : "Perhaps: "}${quoted ? `“${answer}”` : answer}`, conclusion];
  const isOpen = answer === null && understood.reliable && verdict !== "absent" && understood.count === null;
  if (isOpen && !understood.unchecked) return ["I cannot tell.", conclusion];
  const [first, ...rest] = conclusion.split(/(?<=\.) /);
  return [first, rest.join(" ")];
}

/** @param {Answer} answer */
function source({ frame, quoted }) {
  const [{ moment } = { moment: null }] = shownResults();
  if (!moment || frame === null || frame === undefined) return null;
  const show = () => {
    openMoment(moment);
    if (quoted) return;
    pause();
    seek(frame);
  };
  const label = `${quoted ? "Quoted from" : "The judge saw it at"} ${clock(Math.floor(frame))} of ${videoName(moment)}`;
  return button(label, show, { id: "source", class: "link" });
}

/** @param {Answer} answer */
function nextStep({ answer, verdict, understood }) {
  if (hasJudge()) {
    if (understood.searched === null) return button("Ask the judge", askJudge);
    return understood.unchecked && button("Let the judge go on", () => askJudge(PATIENCE));
  }
  const wantsWords = answer === null && verdict !== "absent" && understood.count === null;
  const advice = wantsWords
    ? "These are the places to look. An answer in words needs a judge. "
    : verdict === "unsure" && "Have a look. A note on the right moment would settle it, and so would a judge. ";
  return advice && h("p", { id: "settle" }, advice, judgeButton({ class: "link" }));
}

/** An order leaves out the guesses that are unlikely to be the first or the last. @param {Answer} answer */
const inAnyOrder = ({ verdict, understood }) =>
  verdict === "unsure" &&
  understood.order !== "best" &&
  !understood.all &&
  button("Show more guesses, from any time", () => refineUnderstood({ order: null }), { class: "link" });

/** It is always in the page, so that a screen reader tells of each change. */
export function verdict() {
  const { busy, jobs, search, problems } = state;
  const answer = problems.search || busy.search || jobs.verdicts ? null : state.answer;
  const waiting = busy.search
    ? search.closer
      ? "Looking closer. This takes up to half a minute…"
      : "Searching…"
    : jobs.verdicts && "The judge is looking at these guesses…";
  const [headline, rest] = answer ? wording(answer) : [waiting || "", ""];
  const kind = answer?.verdict ?? (headline ? "waiting" : null);
  return h(
    "section",
    { id: "verdict", class: kind, "aria-label": "Answer" },
    kind && icon(kind),
    h(
      "div",
      { class: "grow" },
      h("p", { id: "tally", role: "status" }, h("strong", {}, headline), rest && ` ${rest}`),
      answer ? [source(answer), nextStep(answer), inAnyOrder(answer)] : progressOf("verdicts", ""),
    ),
  );
}
