// A list of steps for the open video: the box to paste it in, and then when each was done.
import {
  acceptSteps,
  changeList,
  commitSteps,
  isAccepted,
  placeSteps,
  toggleSkipped,
  watchStep,
} from "../actions/steps.js";
import { fieldOf, focusSoon, h, memo } from "../core/dom.js";
import { count, length, times } from "../core/format.js";
import { stepList } from "../core/selectors.js";
import { amend, state } from "../core/store.js";
import { button, form, problem } from "./parts.js";

function pasting() {
  const box = h("textarea", {
    id: "steps-text",
    value: stepList().text,
    "aria-label": "Steps, one on each line",
    placeholder: "Paste a recipe or a checklist, one step on each line, in the order in which they were done.",
    oninput: (event) => changeList({ text: fieldOf(event).value }),
  });
  const place = async () => {
    await placeSteps();
    focusSoon("#steps button", "#steps-text");
  };
  return form(
    place,
    { id: "steps-form" },
    box,
    problem("steps"),
    h("button", { class: "primary" }, state.busy.steps ? "Placing…" : "Place the steps"),
  );
}

/** @param {Step} step @param {number} index */
function row({ text, span, sure }, index) {
  const when = span ? `${times(span)} · ${length(span)}` : "Skipped";
  return h(
    "li",
    { class: span ? "row" : "row skipped", "aria-current": index === state.watching?.step },
    button(
      [
        h("span", { class: "text" }, `${index + 1}. ${text}`),
        h("span", { class: "when times" }, when, span && !sure && h("span", { class: "badge" }, "unsure")),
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

/** @param {Video} video @param {Step[]} placed */
function placing(video, placed) {
  const [skipped, accepted] = [placed.filter(({ span }) => !span).length, isAccepted(video)];
  const edit = () => {
    commitSteps("Back to the list. Undo brings these places back.", null);
    amend("watching", { step: null });
    focusSoon("#steps-text");
  };
  return h(
    "div",
    { class: "placed" },
    h(
      "p",
      { class: "when" },
      `${count(placed.length, "step")}${skipped ? `, ${skipped} skipped` : ""}. Drag to correct.`,
    ),
    h(
      "ol",
      { id: "steps" },
      stepList().warnings.map((warning) => h("li", { class: "remark" }, warning)),
      placed.map(row),
    ),
    h(
      "div",
      { class: "row" },
      button(accepted ? "Saved as notes" : "Accept as notes", () => acceptSteps(video), {
        id: "accept-steps",
        class: "primary",
        off: accepted,
      }),
      button("Edit", edit, { class: "quiet", "aria-label": "Edit the list" }),
    ),
  );
}

/** @param {Video} video @returns {View} */
export function stepsSide(video) {
  const { placed } = stepList();
  if (video.only_words) return h("p", { class: "when" }, "Steps are placed by the picture, and this has none.");
  return placed
    ? [memo("placed", [stepList(), state.watching?.step, state.notes], () => placing(video, placed)), problem("steps")]
    : pasting();
}
