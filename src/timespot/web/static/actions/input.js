// What the whole page listens for: keys, and pictures that are dropped or pasted.
import { state } from "../core/store.js";
import { undo } from "./feedback.js";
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
  u: undo,
};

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
  if (event.defaultPrevented || event.altKey || state.dialog) return;
  if (target.matches("input:not([type=checkbox]), select, textarea")) {
    if (key === "escape") target.blur();
    return;
  }
  if (key === " " && takesSpace(target)) return;
  const withControl = key === "z" && !event.shiftKey ? undo : null;
  const handler = event.ctrlKey || event.metaKey ? withControl : (ANY_TIME[key] ?? (state.watching && WATCHING[key]));
  if (!handler) return;
  event.preventDefault();
  if (!event.repeat || REPEATING.includes(key)) handler(event);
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
