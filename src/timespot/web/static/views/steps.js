// The library's lists of steps, for the open video: the box to write one in, and then when each step was done.

import { showRuns } from "../actions/runs.js";
import {
  acceptSteps,
  changePasted,
  chooseList,
  defaultName,
  deleteList,
  editList,
  pasted,
  placeList,
  placePasted,
  stopPasting,
  toggleSkipped,
  watchStep,
} from "../actions/steps.js";
import { fieldOf, focusSoon, h, memo } from "../core/dom.js";
import { count, length, times } from "../core/format.js";
import { placement, stepList, steps, work } from "../core/selectors.js";
import { state } from "../core/store.js";
import { progressOf } from "./judge.js";
import { button, choice, form, problem, signButton, textField } from "./parts.js";

/** @param {StepList | null} list */
const edit = (list) => () => {
  editList(list);
  focusSoon("#steps-text");
};

/** @param {StepList | null} list */
function chooser(list) {
  /** @type {[string, string][]} */
  const options = work().lists.map(({ id, name }) => [id, name]);
  return h(
    "div",
    { class: "row" },
    choice(list ? options : [["", "Use one of your lists…"], ...options], list?.id ?? "", chooseList, {
      class: "grow",
      "aria-label": "List of steps",
    }),
    list && signButton("+", "New list", edit(null)),
  );
}

/** @param {string} key @param {string} placeholder */
export function listFields(key, placeholder) {
  const { name, text } = pasted(key);
  return [
    textField(name, (typed) => changePasted({ name: typed }, key), {
      "aria-label": "Name of the list",
      placeholder,
      maxlength: 200,
    }),
    h("textarea", {
      id: key === state.watching?.content ? "steps-text" : null,
      value: text,
      "aria-label": "Steps, one on each line",
      placeholder: "Paste a recipe or a checklist, one step on each line, in their usual order.",
      oninput: (event) => changePasted({ text: fieldOf(event).value }, key),
    }),
  ];
}

/** @param {Video} video */
function pasting(video) {
  const { seen } = pasted();
  return form(
    () => placePasted(video).then(() => focusSoon("#steps button", "#steps-text")),
    { id: "steps-form" },
    !stepList() && work().lists.length > 0 && chooser(null),
    listFields(video.content, defaultName(video)),
    problem("steps"),
    h(
      "div",
      { class: "row" },
      h("button", { class: "primary" }, state.busy.steps ? "Placing…" : "Place the steps"),
      stepList() && button("Cancel", stopPasting, { class: "quiet" }),
      seen && button("Delete", () => deleteList(seen), { class: "quiet", "aria-label": "Delete the list" }),
    ),
  );
}

/** @param {Step} step @param {number} index */
function row({ id, text, span, placed }, index) {
  const when = span ? `${times(span)} · ${length(span)}` : placed ? "Skipped" : "Not placed yet";
  const mark = placed?.corrected ? "corrected" : span && !placed?.match && "unsure";
  return h(
    "li",
    { key: id, class: placed && !span ? "row skipped" : "row", "aria-current": id === state.watching?.step },
    button(
      [
        h("span", { class: "text" }, `${index + 1}. ${text}`),
        h("span", { class: "when times" }, when, mark && h("span", { class: "badge" }, mark)),
      ],
      () => watchStep(index),
      { class: "open grow", off: !span },
    ),
    button(span ? "Skip" : "Place here", () => toggleSkipped(index), {
      class: "quiet",
      title: span ? "It was not done" : "It was done: start it at the playhead",
    }),
  );
}

/** @param {Video} video @param {StepList} list */
function mainButton(video, list) {
  if (steps().some(({ placed }) => !placed)) {
    return button(state.busy.steps ? "Placing…" : "Place the steps", () => placeList(video, list), {
      class: "primary",
    });
  }
  const isAccepted = work().accepted.some(([id, content]) => id === list.id && content === video.content);
  return button(isAccepted ? "Saved as notes" : "Accept as notes", () => acceptSteps(video, list), {
    id: "accept-steps",
    class: "primary",
    off: isAccepted || state.busy.steps || steps().every(({ placed }) => placed?.start === null && !placed.corrected),
  });
}

/** @param {Video} video @param {StepList} list */
function placing(video, list) {
  const [skipped, verdict] = [steps().filter(({ span, placed }) => placed && !span).length, placement()?.verdict];
  const doubt =
    verdict &&
    verdict !== "found" &&
    !steps().some(({ span, placed }) => span && placed?.corrected) &&
    `The list ${verdict === "absent" ? "does" : "may"} not fit this video.`;
  return h(
    "div",
    { class: "placed" },
    chooser(list),
    h(
      "p",
      { class: "when" },
      `${count(list.steps.length, "step")}${skipped ? `, ${skipped} skipped` : ""}. `,
      button("Compare runs", () => showRuns(list.id), { class: "link" }),
    ),
    h(
      "ol",
      { id: "steps", title: "Drag a step’s bounds on the timeline to correct them" },
      doubt && h("li", { class: "remark" }, doubt),
      steps().map(row),
    ),
    h(
      "div",
      { class: "row" },
      mainButton(video, list),
      button("Edit", edit(list), { class: "quiet", "aria-label": "Edit the list" }),
    ),
  );
}

/** @param {Video} video @returns {View} */
export function stepsSide(video) {
  const list = stepList();
  if (video.only_words) return h("p", { class: "when" }, "Steps are placed by the picture, and this has none.");
  if (!list || state.pasted[video.content]) return pasting(video);
  const inputs = [work(), steps(), state.watching?.step, state.busy.steps];
  return [
    memo("placed", inputs, () => placing(video, list)),
    state.busy.steps && progressOf("placing", ""),
    problem("steps"),
  ];
}
