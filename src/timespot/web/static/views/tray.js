// What must be seen wherever the user is: lost contact, failures with no place of their own, and notices.
import { downloadReel, dropReel } from "../actions/exporting.js";
import { redo, undo } from "../actions/history.js";
import { refresh } from "../actions/sync.js";
import { h } from "../core/dom.js";
import { state, update } from "../core/store.js";
import { conflict } from "./conflicts.js";
import { bar, button, problem, shownInPlace, signButton } from "./parts.js";

function reel() {
  const { state: stage = "idle", title, progress = 0, message = "" } = state.status?.reel ?? {};
  if (stage === "idle") return null;
  const words = {
    running: `Making the reel “${title}”…`,
    done: `The reel “${title}” is ready.`,
    failed: "The reel could not be made.",
  };
  return h(
    "div",
    { id: "reel", class: stage === "failed" ? "problem" : "notice" },
    h("p", { role: "status" }, `${words[stage]} ${message}`.trim()),
    stage === "running" && [bar(progress, "Making the reel"), button("Cancel", dropReel)],
    stage === "done" && button("Download", downloadReel),
    stage !== "running" && signButton("×", "Dismiss", dropReel),
  );
}

/** Draw it last, when it is known which problems have been shown in their places. */
export function tray() {
  const { notice, offline, problems } = state;
  const elsewhere = Object.keys(problems).filter((place) => problems[place] && !shownInPlace.has(place));
  const message = (/** @type {string} */ place) => problems[place]?.message;
  const said = [...shownInPlace, ...elsewhere];
  const isSaid = Object.values(problems).some((each) => each?.message.includes(offline));
  return h(
    "aside",
    { id: "tray", "aria-label": "Messages" },
    offline &&
      !isSaid &&
      h("div", { id: "offline", class: "problem", role: "alert" }, h("p", {}, offline), button("Try again", refresh)),
    elsewhere.filter((place) => said.find((other) => message(other) === message(place)) === place).map(problem),
    state.conflicts.slice(0, 1).map(conflict),
    reel(),
    h(
      "div",
      { role: "status" },
      notice &&
        h(
          "div",
          { id: "notice", class: "notice" },
          h("p", {}, notice.text),
          notice.offers === "undo" && button("Undo", undo, { key: "turn", title: "U" }),
          notice.offers === "redo" && button("Redo", redo, { key: "turn", title: "Shift+U" }),
          notice.lasting && signButton("×", "Dismiss", () => update({ notice: null })),
        ),
    ),
  );
}
