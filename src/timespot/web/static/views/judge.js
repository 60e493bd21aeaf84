// The judge: its settings, and its progress wherever it works.
import { closeDialog } from "../actions/dialogs.js";
import { hasJudge, showJudge, stopJudge, testJudge, turnJudgeOff, typeJudge } from "../actions/judging.js";
import { h } from "../core/dom.js";
import { state } from "../core/store.js";
import { bar, button, dialogTitle, field, form, problem, textField } from "./parts.js";

const WHAT_IT_IS =
  "A vision-language model looks at the best candidates. It confirms them, says when a thing is not there, and answers questions in words. Any OpenAI-compatible server will do.";
const RELIABLE = "It is reliable: it can confirm a moment, rule one out and answer in words.";
const WEAK = "It is weak: it changes the order of results, but confirms nothing and words no answer.";

function whereFramesGo() {
  const { chosen, problem: fault } = state.status?.judge ?? {};
  if (!chosen) return `There is no judge, so no frame is sent anywhere. ${fault ?? ""}`.trim();
  const where = chosen.sends_to ? `are sent to ${chosen.sends_to}` : "stay on this machine";
  return `The judge is ${chosen.model ? `${chosen.model} at ` : "at "}${chosen.judge}. Frames ${where}.`;
}

/** For the owner alone. @param {Props} props */
export const judgeButton = (props = {}) =>
  state.status?.local && button(hasJudge() ? "Change the judge" : "Choose a judge", showJudge, props);

export const judgeSetting = () => h("div", { class: "row" }, h("p", { class: "grow" }, whereFramesGo()), judgeButton());

/** @param {string} place @param {string} label What is being done until the server says. */
export function progressOf(place, label) {
  const job = state.jobs[place];
  if (!job) return null;
  return h(
    "div",
    { class: "row job" },
    label && h("span", { class: "when" }, job.label || label),
    bar(job.share > 0 && job.share < 1 ? job.share : null, job.label || "Working"),
    (hasJudge() || place === "judge") && button("Stop", () => stopJudge(place), { "aria-label": "Stop the judge" }),
  );
}

/** @param {Extract<Dialog, { kind: "judge" }>} typed */
export function judgeForm({ judge, model, notice, tested }) {
  const [isFixed, isBusy] = [state.status?.judge.fixed, state.busy.judge];
  const address = { placeholder: "http://localhost:11434/v1", required: true, spellcheck: "false", inputmode: "url" };
  return form(
    testJudge,
    { id: "judge" },
    dialogTitle("The judge"),
    h("p", {}, WHAT_IT_IS),
    h(
      "p",
      { class: "remark", role: "status" },
      h("b", {}, whereFramesGo()),
      tested && ` ${tested.test} ${tested.reliable ? RELIABLE : WEAK}`,
      hasJudge() && !isFixed && [" ", button("Use no judge", turnJudgeOff, { class: "link", off: isBusy })],
    ),
    isFixed
      ? h("p", {}, "The variable TIMESPOT_JUDGE has settled this. To choose here, start the viewer without it.")
      : [
          field(
            "The server’s address",
            textField(judge, (text) => typeJudge({ judge: text }), address),
          ),
          field(
            "Its model, if it has several",
            textField(model, (text) => typeJudge({ model: text }), { maxlength: 200, spellcheck: "false" }),
          ),
          h(
            "small",
            {},
            "A key is never typed or shown here. Put it in TIMESPOT_JUDGE_KEY before starting the viewer.",
          ),
        ],
    notice && h("p", { class: "remark caution", role: "alert" }, notice),
    progressOf("judge", "Testing it on drawn scenes"),
    problem("judge"),
    h(
      "div",
      { class: "row foot" },
      h("span", { class: "grow" }),
      button("Close", closeDialog),
      notice && button("Agree, test and use", () => testJudge(true), { class: "primary" }),
      !isFixed && h("button", { class: "primary", hidden: Boolean(notice) }, "Test and use"),
    ),
  );
}
