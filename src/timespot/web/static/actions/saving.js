// An edit shows at once, and waits in the store until the server has it. If another window has changed the same
// thing first, it is held until the user chooses between the two.
import { api, Refusal } from "../core/api.js";
import { applied, currentIn, extended, newId, rebased, subjectOf } from "../core/edits.js";
import { FIRST_COLLECTION, videoOf, work } from "../core/selectors.js";
import { amend, follow, state, update } from "../core/store.js";
import { attempt, dismiss, fail, messageOf } from "./feedback.js";
import { record } from "./history.js";
import { fetchChanges, inTurn, refresh } from "./sync.js";

/** @param {string} label @param {Edit[]} edits */
export function change(label, edits, run = "") {
  update({ edits: [...state.edits, ...edits] });
  record(label, edits, run);
}

/** @param {Change<Note>} edit */
function sendNote({ before, after }) {
  if (!before) return null; // only the server makes notes
  if (!after) return api("DELETE notes/{note}", { note: before.id }).catch(unless("no-such-note"));
  return api("PUT notes/{note}", { note: before.id }, { ...after, video_id: after.video_id ?? 0, seen: before });
}

/** @param {string} kind */
const unless = (kind) => (/** @type {unknown} */ error) => {
  if (!(error instanceof Refusal && error.kind === kind)) throw error;
};

/** @param {Edit} edit */
const isRestoring = (edit) => !edit.before && edit.fromTrash;

/** It may be back already. @param {Edit} edit */
async function sendRestoring(edit) {
  await api("POST trash/restore", {}, { id: subjectOf(edit) }).catch(async (error) => {
    await fetchChanges();
    if (!currentIn(state.saved, edit)) throw error;
  });
}

/** Any of these may be sent twice. @param {Edit} edit */
function send(edit) {
  if (edit.kind === "selection") return null;
  if (edit.kind === "steps") {
    const where = { step_list: edit.list, video: videoOf(edit.content)?.id ?? 0 };
    return api("PATCH steps/{step_list}/videos/{video}", where, { steps: edit.after, seen: edit.before });
  }
  if (isRestoring(edit)) return sendRestoring(edit);
  if (edit.kind === "note") return sendNote(edit);
  const id = (edit.before ?? edit.after)?.id ?? "";
  if (edit.kind === "list") {
    if (!edit.after) return api("DELETE steps/{step_list}", { step_list: id });
    return api("PUT steps/{step_list}", { step_list: id }, { ...edit.after, seen: edit.before });
  }
  if (edit.kind === "collection") {
    if (!edit.after) return api("DELETE collections/{collection}", { collection: id });
    return api("PUT collections/{collection}", { collection: id }, { name: edit.after.name, seen: edit.before?.name });
  }
  const where = { collection: edit.collection, moment: id };
  if (!edit.after) return api("DELETE collections/{collection}/moments/{moment}", where);
  const moment = { ...edit.after, seen: edit.before };
  return api("PUT collections/{collection}/moments/{moment}", { ...where, position: edit.to }, moment);
}

/** What must come out of the trash before the edit can be made, if that is why it was refused.
 * @param {Edit} edit @param {string} kind */
function deletedPart(edit, kind) {
  if (edit.kind === "moment" && kind === "no-such-collection") return `collection/${edit.collection}`;
  if (edit.kind === "steps" && kind === "no-such-list") return `list/${edit.list}`;
  return kind === `no-such-${edit.kind}` ? subjectOf(edit) : null;
}

/** Deal with a refusal of the first edit. False if it may yet be taken. @param {Edit} edit @param {Refusal} refusal */
function isDealtWith(edit, { kind, status, message }) {
  const [edits, deleted] = [state.edits.slice(1), deletedPart(edit, kind)];
  if (edit.kind === "moment" && !edit.before && deleted) {
    const after = { id: edit.collection, name: FIRST_COLLECTION, moments: [] };
    update({ edits: [{ kind: "collection", before: null, after }, ...state.edits] });
  } else if (deleted || kind === "conflict") {
    const earlier = state.conflicts.find((each) => subjectOf(each.edit) === subjectOf(edit));
    const conflict = { id: earlier?.id ?? newId(), edit: extended(earlier ? [earlier.edit] : [], edit)[0], deleted };
    update({ edits, notice: null, conflicts: [...state.conflicts.filter((each) => each !== earlier), conflict] });
  } else if ([404, 413, 422].includes(status) || (status === 409 && (edit.kind === "note" || isRestoring(edit)))) {
    update({ edits, notice: null });
    fail("refused", `A change was not made. ${message}`);
  } else return false;
  return true;
}

async function saveEdits() {
  if (!state.edits.length) return;
  while (state.edits.length) {
    const [edit] = state.edits;
    try {
      await send(edit);
      update({ saved: applied(state.saved, edit), edits: state.edits.slice(1) });
      if (edit.kind === "steps") amend("corrected", { [edit.list]: edit.content });
    } catch (error) {
      if (!(error instanceof Refusal && isDealtWith(edit, error))) {
        return fail("saving", `Your last change is not saved yet. ${messageOf(error)}`, () => inTurn(saveEdits));
      }
    }
  }
  dismiss("saving");
  await fetchChanges().catch(() => {}); // the next look says if the viewer has gone
}

/** For work that the server does with what it holds. */
export async function allSaved() {
  await inTurn(saveEdits);
  if (state.problems.saving) throw new Error(state.problems.saving.message);
}

/** @param {Conflict} conflict */
export const keepTheirs = ({ id }) => update({ conflicts: state.conflicts.filter((each) => each.id !== id) });

/** @param {Conflict} conflict */
export function useMine(conflict) {
  return attempt("conflict", async () => {
    if (conflict.deleted) await api("POST trash/restore", {}, { id: conflict.deleted }).then(refresh);
    keepTheirs(conflict);
    change("Made your change.", [rebased(work(), conflict.edit)]);
  });
}

export function followEdits() {
  follow(
    () => [state.edits, state.status],
    () => state.edits.length && inTurn(saveEdits),
  );
  addEventListener("beforeunload", (event) => {
    if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur(); // which saves a label
    if (state.problems.saving || state.conflicts.length) event.preventDefault();
  });
}
