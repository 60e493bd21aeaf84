// Undo and redo. Both are lists of edits, so they outlive a reload.
import { extended, inverse } from "../core/edits.js";
import { collections } from "../core/selectors.js";
import { state, update } from "../core/store.js";
import { tell } from "./feedback.js";
import { seek } from "./player.js";

const ONE_GESTURE = 1500; // milliseconds within which repeated nudges are undone together
const DEPTH = 100;

/** Say what was done, and keep the way back. Quick changes of one `run` count as one.
 * @param {string} label @param {Edit[]} edits */
export function record(label, edits, run = "") {
  const [last, at] = [state.past.at(-1), Date.now()];
  const goesOn = run && last?.run === run && at - last.at < ONE_GESTURE;
  const past = goesOn
    ? state.past.with(-1, { ...last, edits: edits.reduce(extended, last.edits), at })
    : [...state.past, { label, edits, run, at }];
  update({ past: past.slice(-DEPTH), future: [] });
  tell(goesOn ? last.label : label, { offers: "undo" });
}

/** A collection that has been filled since it was made, perhaps from another window, stays. @param {Edit} edit */
const dropsOthersWork = (edit) =>
  edit.kind === "collection" &&
  !edit.after &&
  !edit.before?.moments.length &&
  collections().some(({ id, moments }) => id === edit.before?.id && moments.length);

/** Make the opposite of the last deed on one pile, and put that on the other. @param {"past" | "future"} from */
function turn(from) {
  const [deed, to] = [state[from].at(-1), /** @type {const} */ ({ past: "future", future: "past" })[from]];
  if (!deed) return tell(`There is nothing to ${from === "past" ? "undo" : "redo"}.`);
  const edits = deed.edits.map(inverse).reverse();
  update({ [from]: state[from].slice(0, -1), [to]: [...state[to], { ...deed, edits, run: "" }] });
  for (const edit of edits) {
    if (edit.kind === "selection") {
      const isElsewhere = state.watching?.content !== edit.after.content;
      update({ watching: edit.after });
      if (isElsewhere) seek(edit.after.moment?.start ?? edit.after.view.start);
    } else if (!dropsOthersWork(edit)) update({ edits: [...state.edits, edit] });
  }
  tell(`${from === "past" ? "Undone" : "Redone"}: ${deed.label}`, { offers: from === "past" ? "redo" : "undo" });
}

export const undo = () => turn("past");

export const redo = () => turn("future");
