// What the whole page listens for: keys, double clicks, and pictures that are dropped or pasted.
import { state } from "../core/store.js";
import { redo, undo } from "./history.js";
import { keepSelection } from "./keeping.js";
import { accept, startNote } from "./noting.js";
import { seek, toggle, toggleFullScreen, toggleSound } from "./player.js";
import { searchByPicture } from "./searching.js";
import { deselect, openNeighbour, replay, setSideHere, zoom } from "./watching.js";

/** @typedef {Record<string, (event: KeyboardEvent) => unknown>} Keys */

/** @type {Keys} */
const ANY_TIME = {
  "/": () => /** @type {HTMLInputElement} */ (document.getElementById("query")).select(),
  j: () => openNeighbour(1),
  k: () => openNeighbour(-1),
  u: (event) => (event.shiftKey ? redo() : undo()),
};

/** @type {Keys} */
const WITH_CONTROL = { z: ANY_TIME.u, y: redo };

/** @type {Keys} */
const WATCHING = {
  " ": toggle,
  arrowleft: (event) => seek(state.playback.time - (event.shiftKey ? 30 : 2)),
  arrowright: (event) => seek(state.playback.time + (event.shiftKey ? 30 : 2)),
  "+": () => zoom(0.5),
  "-": () => zoom(2),
  i: () => setSideHere("start"),
  o: () => setSideHere("end"),
  escape: deselect,
  s: keepSelection,
  a: accept,
  n: () => startNote(),
  r: replay,
  m: toggleSound,
  f: toggleFullScreen,
};
const REPEATING = ["arrowleft", "arrowright", "+", "-"];

/** The control that was last clicked. Space then plays and pauses; on one reached with Tab, it presses.
 * @type {Element | null} */
let clicked = null;

/** @param {Element} target */
const takesSpace = (target) => target.matches("button, summary, input") && !(state.watching && target === clicked);

/** @param {KeyboardEvent} event */
function onKey(event) {
  const [key, target] = [event.key?.toLowerCase(), /** @type {HTMLElement} */ (event.target)];
  if (key === "tab") clicked = null;
  if (key === "enter" && event.repeat && target.matches("button:not([data-repeats])")) event.preventDefault();
  if (event.defaultPrevented || event.altKey || state.dialog) return;
  if (target.matches("input:not([type=checkbox]), select, textarea")) {
    if (key === "escape") target.blur();
    return;
  }
  if (key === " " && takesSpace(target)) return;
  const handler =
    event.ctrlKey || event.metaKey ? WITH_CONTROL[key] : (ANY_TIME[key] ?? (state.watching && WATCHING[key]));
  if (!handler) return;
  event.preventDefault();
  if (!event.repeat || REPEATING.includes(key)) handler(event);
}

/** The button that the first click of a double click pressed, if any. @type {Element | null} */
let pressed = null;

/** A press changes the page, so by the second click anything may be under the pointer. A double click is therefore
 * one press, except on a button that is meant to be pressed again and again. @param {MouseEvent} event */
function onClick(event) {
  const under = event.target instanceof Element ? event.target.closest("button") : null;
  if (event.detail === 1) pressed = under;
  if (event.detail < 2 || !pressed || (under === pressed && under.matches("[data-repeats]"))) return;
  event.preventDefault();
  event.stopPropagation();
}

/** @param {Event} event @param {DataTransfer | null} transfer */
function onFiles(event, transfer) {
  const file = transfer?.files[0];
  if (!file) return;
  event.preventDefault();
  searchByPicture(file);
}

export function listen() {
  document.addEventListener("keydown", onKey);
  document.addEventListener("mousedown", onClick, { capture: true });
  document.addEventListener("click", onClick, { capture: true });
  document.addEventListener("keyup", (event) => {
    if (event.key === " " && state.watching && event.target === clicked) event.preventDefault(); // where a button is pressed
  });
  document.addEventListener("pointerdown", ({ target }) => {
    clicked = target instanceof Element ? target.closest("button, summary, [type=checkbox]") : null;
  });
  document.addEventListener(
    "dragover",
    (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault(),
  );
  document.addEventListener("drop", (event) => onFiles(event, event.dataTransfer));
  document.addEventListener("paste", (event) => {
    const isTyping = event.target instanceof Element && event.target.matches("input, textarea");
    const hasText = event.clipboardData?.types.includes("text/plain"); // a spreadsheet copies its cells as a picture too
    if (!(isTyping && hasText)) onFiles(event, event.clipboardData);
  });
}
