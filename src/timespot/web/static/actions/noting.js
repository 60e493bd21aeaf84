// Writing, changing, deleting and attaching notes, and teaching from them. What is written shows once the server has it.
import { api, Refusal } from "../core/api.js";
import { focusSoon } from "../core/dom.js";
import { count, parseTimes, times } from "../core/format.js";
import { settledSelection, videoOf, watchedSentence, watchedVideo, work } from "../core/selectors.js";
import { isFar, overlap } from "../core/spans.js";
import { amend, state, update } from "../core/store.js";
import { closeDialog } from "./dialogs.js";
import { attempt, dismiss, fail, tell } from "./feedback.js";
import { record } from "./history.js";
import { allSaved, change } from "./saving.js";
import { refresh } from "./sync.js";

/** @typedef {Schemas["Draft"]} Written */

/** @type {NoteDraft} */
const NO_DRAFT = { text: "", time: "", isTyped: false };

/** Each video has its own. */
export const draft = (content = state.watching?.content ?? "") => state.drafts[content] ?? NO_DRAFT;

/** @param {Partial<NoteDraft>} change */
export function changeDraft(change, content = state.watching?.content ?? "") {
  amend("drafts", { [content]: { ...draft(content), ...change } });
}

/** A note that has no time yet is about the selection or, far from any, about what is on the screen. */
export function notedSpan() {
  const moment = settledSelection();
  return moment && !isFar(moment, state.playback.time) ? moment : null;
}

const timeHere = () => times(notedSpan() ?? { start: state.playback.time, end: null });

/** The first letter fixes the time. @param {string} text */
export const typeNote = (text) => changeDraft(text ? { text, time: draft().time || timeHere() } : NO_DRAFT);

/** A note that has been begun is about a span that is then selected near it. @param {Span} span */
export function retimeDraft(span) {
  const { text, time, isTyped = true } = draft();
  if (text && time && !isTyped && !isFar(span, parseTimes(time).start)) changeDraft({ time: times(span) });
}

export function cancelDraft() {
  changeDraft(NO_DRAFT);
  dismiss("note");
}

export function startNote(time = draft().text ? draft().time : timeHere()) {
  changeDraft({ time });
  focusSoon("#note-text");
}

/** Times that read as those of the span are exactly those. @param {string} typed @param {Pick<Note, "start" | "end"> | null} span */
const boundsOf = (typed, span) =>
  span && typed === times(span) ? { start: span.start, end: span.end } : parseTimes(typed);

/** @param {Written} note */
async function add(note) {
  await allSaved();
  const [after] = await api("POST notes/new", {}, [note]);
  if (after) record(`Noted “${after.text}” at ${times(after)}.`, [{ kind: "note", before: null, after }]);
  else tell("That note is there already.");
  await refresh();
}

/** Undo takes back only what was changed here. @param {Note} seen @param {Written} note */
async function replace(seen, note) {
  await allSaved();
  const after = await api("PUT notes/{note}", { note: seen.id }, { ...note, seen });
  const isMoved = note.start !== seen.start || note.end !== seen.end;
  const { start, end } = isMoved ? seen : after;
  const before = { ...after, text: note.text === seen.text ? after.text : seen.text, start, end };
  record("Changed the note.", [{ kind: "note", before, after }]);
  await refresh();
}

export function saveDraft() {
  const video = watchedVideo();
  if (!video) return;
  return attempt("note", async () => {
    const written = draft(video.content);
    if (!written.text.trim()) throw new Error("The note is empty. Type what is happening.");
    await add({ video_id: video.id, text: written.text, ...boundsOf(written.time || timeHere(), settledSelection()) });
    if (draft(video.content) === written) changeDraft(NO_DRAFT, video.content);
  });
}

/** Note the sentence with the selection's bounds. An earlier note of the same, with other bounds, is corrected. */
export function accept() {
  const [video, moment, text] = [watchedVideo(), settledSelection(), watchedSentence()];
  if (!video || !moment) return tell("Select something first: set its start and its end.");
  if (video.only_words) return tell("A note is about the picture, and this has none.");
  if (!text) return startNote(times(moment));
  const note = { video_id: video.id, text, start: moment.start, end: moment.end };
  const likeness = (/** @type {Note} */ other) =>
    other.video_id === video.id && other.text === text ? overlap(note, { start: other.start, end: other.end ?? 0 }) : 0;
  const earlier = work().notes.find((other) => likeness(other) > 0.3);
  if (!earlier || likeness(earlier) >= 0.999) return attempt("accept", () => add(note));
  change("Changed the note.", [{ kind: "note", before: earlier, after: { ...earlier, ...note } }]);
}

/** As it was when the editing began. */
export const editedNote = () => state.editing?.seen ?? work().notes.find(({ id }) => id === state.editing?.id);

/** @param {Note} note */
export function startEditing(note) {
  const other = editedNote();
  if (other && (other.text !== state.editing?.text || times(other) !== state.editing.time)) {
    fail("edit", "Save or cancel this change first.");
  } else {
    dismiss("edit");
    update({ editing: { id: note.id, text: note.text, time: times(note), seen: note } });
  }
  focusSoon("#edit-text");
}

export function stopEditing() {
  focusSoon(`#note-${state.editing?.id} .edit`);
  dismiss("edit");
  update({ editing: null });
}

/** If another window has got there first, the edit joins the others, where the user chooses between the two. */
export function saveEdit() {
  return attempt("edit", async () => {
    const [{ editing }, seen] = [state, editedNote()];
    if (!editing || !seen) return;
    const note = { video_id: seen.video_id ?? 0, text: editing.text, ...boundsOf(editing.time, seen) };
    await replace(seen, note).catch((error) => {
      if (!(error instanceof Refusal && ["conflict", "no-such-note"].includes(error.kind))) throw error;
      change("Changed the note.", [{ kind: "note", before: seen, after: { ...seen, ...note } }]);
    });
    stopEditing();
  });
}

/** @param {Note} before */
export function deleteNote(before) {
  const { notes } = work();
  const place = notes.indexOf(before);
  focusSoon(...[notes[place + 1], notes[place - 1]].map((other) => `#note-${other?.id} .delete`), "#tab-notes");
  change("Deleted the note.", [{ kind: "note", before, after: null }]);
}

/** @param {Note[]} notes Those of one video that is gone. */
export const startAttaching = (notes) => update({ dialog: { kind: "attach", notes, video: "", shift: "" } });

export function attachNotes() {
  return attempt("dialog", async () => {
    if (state.dialog?.kind !== "attach") return;
    const [{ fingerprint }, video] = [state.dialog.notes[0], videoOf(state.dialog.video)];
    const shift = Number(state.dialog.shift.replace(",", ".").replace("−", "-"));
    if (!video) throw new Error("Choose the video that these notes are about.");
    if (!Number.isFinite(shift)) throw new Error("Write the shift in seconds, such as -10 or 2.5.");
    await allSaved();
    const { notes, moments, left } = await api("POST notes/move", {}, { fingerprint, video_id: video.id, shift });
    update({ past: [], future: [] }); // its edits name the old video
    await refresh();
    closeDialog();
    const rest = left ? ` ${left} would lie outside it, and stayed.` : "";
    tell(`Attached ${count(notes, "note")} and ${count(moments, "kept moment")} to ${video.label}.${rest}`, {
      lasting: left > 0,
    });
  });
}

/** A file that names no video is about the one of its own name, or else the open one. @param {File} file */
export function importNotes(file) {
  return attempt("notes", async () => {
    const send = (/** @type {number | undefined} */ video) =>
      api("POST notes/import", { name: file.name, video }, file);
    const { notes, warnings } = await send(undefined).catch((error) => {
      if (!watchedVideo()) throw error;
      return send(watchedVideo()?.id);
    });
    await refresh();
    tell([`Imported ${count(notes.length, "new note")}.`, ...warnings].join(" "), { lasting: warnings.length > 0 });
  });
}

export const teach = () => attempt("notes", () => api("POST teach", {}).then(refresh));
