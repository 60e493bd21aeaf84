// An edit that another window has got in front of: both versions, and the choice between them.
import { keepTheirs, useMine } from "../actions/saving.js";
import { h } from "../core/dom.js";
import { changes, currentIn } from "../core/edits.js";
import { times } from "../core/format.js";
import { state } from "../core/store.js";
import { button } from "./parts.js";

const NAMES = { note: "note", moment: "kept moment", collection: "collection", list: "list", steps: "list" };

/** One version of what the edit changes, in words. @param {Edit} edit @param {object | null} version */
function described(edit, version) {
  if (!version) return "deleted";
  if (edit.kind === "steps") {
    const listed = state.saved.lists.find(({ id }) => id === edit.list)?.steps ?? [];
    const parts = Object.entries(/** @type {Places} */ (version)).map(([id, step]) => {
      const when = !step ? "not placed" : step.start === null ? "skipped" : times({ ...step, start: step.start });
      return `“${listed.find((each) => each.id === id)?.text ?? "a step"}”, ${when}`;
    });
    return parts.join("; ");
  }
  const thing = /** @type {Note | Kept | Collection | StepList} */ (version);
  if ("text" in thing) return `“${thing.text}”, ${times(thing)}`;
  const steps = "steps" in thing && "steps" in changes(edit) ? thing.steps.map(({ text }) => text) : [];
  return `“${thing.name}”${steps.length ? `: ${steps.join("; ")}` : ""}`;
}

/** @param {Conflict} held */
export function conflict(held) {
  const { edit, deleted } = held;
  if (edit.kind === "selection") return null;
  const happened = `This ${NAMES[edit.kind]} was ${deleted ? "deleted" : "changed"} in another window`;
  return h(
    "div",
    { key: held.id, class: "problem conflict", role: "alert" },
    h("p", {}, `${happened}, so your change is not saved.`),
    h(
      "ul",
      { tabindex: 0, "aria-label": "Both versions" },
      !deleted && h("li", {}, h("b", {}, "Theirs: "), described(edit, currentIn(state.saved, edit))),
      h("li", {}, h("b", {}, "Yours: "), described(edit, edit.after)),
    ),
    button("Use mine", () => useMine(held)),
    button(deleted ? "Leave it deleted" : "Keep theirs", () => keepTheirs(held)),
  );
}
