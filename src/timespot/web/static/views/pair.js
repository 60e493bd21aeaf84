// Two runs side by side, in the player's place.
import { screens, showPair, togglePair } from "../actions/pair.js";
import { watchRun } from "../actions/runs.js";
import { focusSoon, h } from "../core/dom.js";
import { length, times } from "../core/format.js";
import { pairedRuns, whyAway } from "../core/selectors.js";
import { state, update } from "../core/store.js";
import { button, choice, problem, REPEATS, signButton } from "./parts.js";

/** @param {Run} run @param {number} side @param {number} index */
function half({ list, video, steps }, side, index) {
  const { id, span } = steps[index];
  const message = whyAway(video) || (span ? state.busy.pair && "Loading…" : "Skipped in this run");
  return h(
    "div",
    { class: "half" },
    h(
      "div",
      { class: "screen", onclick: togglePair },
      h("div", { mounted: (e) => e.append(screens[side]) }),
      message && h("p", {}, message),
    ),
    h(
      "div",
      { class: "row" },
      h(
        "div",
        { class: "grow" },
        h("strong", { class: "name", title: video.path }, video.label),
        h("span", { class: "when times" }, span ? `${length(span)} · ${times(span)}` : "Skipped"),
      ),
      button("Correct", () => watchRun(list, video, id), { class: "quiet", "aria-label": `Correct ${video.label}` }),
    ),
  );
}

export function pair() {
  const runs = pairedRuns();
  if (!state.pair || state.watching || runs.length < 2) return null;
  const [{ list, contents, step, playing }, { steps }] = [state.pair, runs[0]];
  const index = Math.max(
    0,
    steps.findIndex(({ id }) => id === step),
  );
  const show = (/** @type {string} */ id) => showPair(list, contents, id);
  /** @type {(sign: string, name: string, other?: Step) => Tag} */
  const turn = (sign, name, other) =>
    signButton(sign, name, () => other && show(other.id), { off: !other, ...REPEATS });
  /** @type {[string, string][]} */
  const options = steps.map(({ id, text }, n) => [id, `${n + 1}. ${text}`]);
  const leave = () => {
    update({ pair: null });
    focusSoon("#side-by-side", "#panel");
  };
  return h(
    "section",
    { id: "pair", "aria-label": "Two runs side by side" },
    h(
      "div",
      { class: "row title" },
      h("h2", { class: "grow" }, "Side by side"),
      signButton("×", "Close the two runs", leave),
    ),
    h(
      "div",
      { class: "halves" },
      runs.map((run, side) => half(run, side, index)),
    ),
    problem("pair"),
    h(
      "div",
      { class: "row pager" },
      button(playing ? "Pause" : "Play", togglePair, { id: "play" }),
      turn("‹", "Previous step", steps[index - 1]),
      choice(options, step, show, { class: "grow", "aria-label": "Step" }),
      turn("›", "Next step", steps[index + 1]),
    ),
  );
}
