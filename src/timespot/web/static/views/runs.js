// One list of steps in many videos: a bar for each run, and a table of the steps' lengths.
import { showPair } from "../actions/pair.js";
import { downloadRuns, placeRuns, removeRun, showRuns, showRunsDialog, watchRun } from "../actions/runs.js";
import { focusSoon, h, memo } from "../core/dom.js";
import { length } from "../core/format.js";
import { comparedList, runsOf, work } from "../core/selectors.js";
import { amend, derived, state } from "../core/store.js";
import { progressOf } from "./judge.js";
import { button, checkbox, choice, empty, exporter, problem, signButton } from "./parts.js";
import { across, ticks } from "./timeline.js";

/** Neighbours are far apart on the colour wheel. @param {number} index */
const hue = (index) => ({ "--hue": String((255 + 137.5 * index) % 360) });

/** @param {number | null} seconds */
const lasting = (seconds) => (seconds === null ? "–" : length({ start: 0, end: seconds }));

const figures = () => (state.figures?.list === comparedList()?.id ? state.figures : null);

const byContent = derived(
  () => [figures()],
  () => new Map(figures()?.runs.map((run) => [run.content, run])),
);

const shownRuns = derived(
  () => [comparedList(), state.library],
  () => [comparedList() ?? []].flat().flatMap(runsOf),
);

/** @param {Run} run */
const figuresOf = ({ video }) => byContent().get(video.content);

/** @param {Run} run @param {string} step */
function isPlaying({ video: { content } }, step) {
  const { pair, watching } = state;
  return pair
    ? pair.step === step && pair.contents.includes(content)
    : watching?.content === content && watching.step === step;
}

/** @param {Run} run @param {string} step */
function play({ list, video }, step) {
  if (state.pair?.contents.includes(video.content)) showPair(list.id, state.pair.contents, step);
  else watchRun(list, video, step);
}

/** From its first step's start to its last one's end. @param {Run} run @returns {Span} */
function extent({ steps }) {
  const bounds = steps.flatMap(({ span }) => (span ? [span.start, span.end] : []));
  return bounds.length ? { start: Math.min(...bounds), end: Math.max(...bounds) } : { start: 0, end: 0 };
}

/** The second of a run at which the bars are aligned. A skipped step would have followed the one before. @param {Run} run */
function origin(run) {
  const index = run.steps.findIndex(({ id }) => id === state.runs.aligned);
  const before = run.steps.findLast(({ span }, n) => span && n < index);
  return run.steps[index]?.span?.start ?? before?.span?.end ?? extent(run).start;
}

/** @param {Run} run @param {Span} view In seconds from where the bars are aligned. */
function barOf(run, view) {
  const [{ video, steps, list }, zero, { ticked }] = [run, origin(run), state.runs];
  const [own, { standing = "", counted = true } = {}] = [
    { start: view.start + zero, end: view.end + zero },
    figuresOf(run),
  ];
  const blocks = steps.map(({ id, text, span, placed }, index) => {
    if (!span) return null;
    const kind = `block${placed?.match ? "" : " guess"}${isPlaying(run, id) ? " current" : ""}`;
    const props = {
      key: id,
      class: kind,
      style: { ...across(own, span), ...hue(index) },
      onclick: () => play(run, id),
    };
    return h(
      "div",
      { ...props, title: `${index + 1}. ${text} (${length(span)})` },
      h("span", {}, `${index + 1}`, h("i", {}, ` ${text}`)),
    );
  });
  const tick = (/** @type {boolean} */ isOn) =>
    amend("runs", { ticked: isOn ? [...ticked, video.content].slice(-2) : ticked.filter((c) => c !== video.content) });
  const doubt = steps.some(({ placed }) => !placed) ? "not all placed yet" : standing;
  return h(
    "li",
    { key: video.content, class: counted ? "run" : "run apart" },
    h(
      "div",
      { class: "row" },
      checkbox(video.label, ticked.includes(video.content), tick, { title: "Tick two to see them side by side" }),
      h("small", { class: "grow" }, [extent(run).end > 0 && length(extent(run)), doubt].filter(Boolean).join(" · ")),
      signButton("×", `Take ${video.label} out of the runs`, () => removeRun(list, run), { class: "quiet" }),
    ),
    h("div", { class: "track", "aria-hidden": true }, blocks),
  );
}

/** @param {Run[]} runs */
function bars(runs) {
  const reach = (/** @type {keyof Span} */ side) => runs.map((run) => extent(run)[side] - origin(run));
  const view = { start: Math.min(0, ...reach("start")), end: Math.max(1, ...reach("end")) };
  return h(
    "div",
    { id: "bars" },
    h(
      "ol",
      {},
      runs.map((run) => barOf(run, view)),
    ),
    ticks(view),
  );
}

/** @param {Run} run @param {number} index */
function cell(run, index) {
  const { id, text, span, placed } = run.steps[index];
  const marks = (figuresOf(run)?.marks[index] ?? []).filter((mark) => mark !== "unsure" && mark !== "skipped");
  const figure = span ? `${length(span)}${placed?.match ? "" : "?"}` : placed ? "skipped" : "–";
  const words = [...marks, placed?.corrected && "corrected"].filter(Boolean).join(", ");
  return h(
    "td",
    { class: marks.length ? "unusual" : null, "aria-current": isPlaying(run, id) },
    button([figure, words && h("small", {}, ` ${words}`)], () => play(run, id), {
      class: span && placed?.match ? "open" : "open doubt",
      title: `${text}, in ${run.video.label}`,
    }),
  );
}

/** @param {StepList} list @param {Run[]} runs */
function table({ steps }, runs) {
  const head = (/** @type {string} */ name) =>
    h("th", { scope: "col", title: name }, h("span", { class: "name" }, name));
  const rows = steps.map(({ id, text }, index) => {
    const lengths = figures()?.steps[index];
    const { median = null, low = null, high = null } = lengths?.text === text ? lengths : {};
    const spread = low !== null && high !== null && low < high && h("small", {}, ` ${lasting(low)} – ${lasting(high)}`);
    return h(
      "tr",
      { key: id },
      h("th", { scope: "row" }, h("div", {}, h("span", { class: "swatch", style: hue(index) }, `${index + 1}`), text)),
      h("td", { class: "median" }, lasting(median), spread),
      runs.map((run) => cell(run, index)),
    );
  });
  const names = ["Step", "Median", ...runs.map(({ video }) => video.label)];
  return h(
    "div",
    { id: "lengths" },
    h("table", { "aria-label": "Lengths" }, h("thead", {}, h("tr", {}, names.map(head))), h("tbody", {}, rows)),
  );
}

/** @param {StepList} list @param {Run[]} runs */
function controls(list, runs) {
  const all = runs.map(({ video }) => video.content);
  const ticked = all.filter((content) => state.runs.ticked.includes(content));
  const counted = runs.filter((run) => figuresOf(run)?.counted).map(({ video }) => video.content);
  const two = [...new Set([...ticked, ...counted, ...all])].slice(0, 2);
  const sideBySide = () => {
    amend("runs", { ticked: two });
    showPair(list.id, two, state.watching?.step ?? (state.runs.aligned || list.steps[0].id));
    focusSoon("#pair #play");
  };
  /** @type {[string, string][]} */
  const options = list.steps.map(({ id, text }, n) => [id, `Align at ${n + 1}. ${text}`]);
  return h(
    "div",
    { class: "row pager" },
    choice([["", "Align at the start"], ...options], state.runs.aligned, (aligned) => amend("runs", { aligned }), {
      "aria-label": "Align the bars",
    }),
    button("Side by side", sideBySide, { id: "side-by-side", off: two.length < 2, title: "Play the two ticked runs" }),
  );
}

/** @param {StepList} list @param {Run[]} runs */
function exports(list, runs) {
  const index = list.steps.findIndex(({ id }) => id === state.runs.aligned);
  const moments = runs.flatMap((run) => {
    const [{ content, path, label }, step] = [run.video, run.steps[index]];
    const moment = step?.span && { content, video: path, ...step.span, text: `${label}: ${step.text}` };
    return moment && figuresOf(run)?.counted ? [{ ...moment, match: Boolean(step.placed?.match) }] : [];
  });
  return h(
    "div",
    { class: "row foot" },
    button("Place again", () => placeRuns(list), {
      off: state.busy.runs,
      title: "Corrected steps stay where they are",
    }),
    button("Excel", () => downloadRuns(list, "xlsx"), { "aria-label": "Download the table for Excel" }),
    button("CSV", () => downloadRuns(list, "csv"), { "aria-label": "Download the table as CSV" }),
    h("span", { class: "grow" }),
    moments.length > 0 && [h("small", {}, `Step ${index + 1} of each run:`), exporter(moments, list.steps[index].text)],
  );
}

/** @returns {View} */
export function runsPanel() {
  const list = comparedList();
  if (!list) {
    return empty(
      "Compare runs of a procedure",
      h(
        "p",
        {},
        "Paste a recipe or a checklist, and choose the videos in which it was done. You see how long each step took in each.",
      ),
      button("New list", () => showRunsDialog(null), { class: "primary" }),
    );
  }
  const runs = shownRuns();
  /** @type {[string, string][]} */
  const options = work().lists.map(({ id, name }) => [id, name]);
  const inputs = [
    list,
    state.library,
    state.runs,
    state.figures,
    state.pair,
    state.watching?.content,
    state.watching?.step,
  ];
  return [
    h(
      "div",
      { class: "row pager" },
      choice(options, list.id, showRuns, { id: "compared", "aria-label": "List to compare by" }),
      button("Steps and videos", () => showRunsDialog(list)),
      signButton("+", "New list to compare by", () => showRunsDialog(null)),
    ),
    problem("runs"),
    runs.length > 0 && [
      controls(list, runs),
      memo("bars", inputs, () => bars(runs)),
      memo("table", inputs, () => table(list, runs)),
      h(
        "small",
        {},
        "Click a step to play and correct it; the other runs learn from that. “?” and pale bars are guesses.",
      ),
      exports(list, runs),
      problem("export"),
    ],
    !runs.length && !state.busy.runs && h("p", { class: "remark" }, "This list has not been placed in any video yet."),
    h("div", { class: "underway" }, progressOf("placing", "Placing the steps")),
  ];
}
