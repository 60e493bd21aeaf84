// Writing, changing and deleting notes, and teaching from them. A note shows only once the server has it.
import { address, api, request } from "../core/api.js";
import { focusSoon } from "../core/dom.js";
import { clock, count, parseTimes, times } from "../core/format.js";
import { settledSelection, watchedSentence, watchedVideo } from "../core/selectors.js";
import { overlap } from "../core/spans.js";
import { amend, state, update } from "../core/store.js";
import { attempt, dismiss, done, fail, tell } from "./feedback.js";
import { refresh } from "./sync.js";

/** @typedef {Pick<Note, "video_id" | "text" | "start" | "end">} Written */

/** @type {NoteDraft} */
const NO_DRAFT = { text: "", time: "" };

/** Each video has its own. Until it has a time, it is about what is on the screen. */
export const draft = (content = state.watching?.content ?? "") => state.drafts[content] ?? NO_DRAFT;

/** @param {Partial<NoteDraft>} change */
export function changeDraft(change, content = state.watching?.content ?? "") {
  amend("drafts", { [content]: { ...draft(content), ...change } });
}

/** The first letter fixes the time. @param {string} text */
export const typeNote = (text) => changeDraft({ text, time: text && (draft().time || clock(state.playback.time)) });

export function cancelDraft() {
  changeDraft(NO_DRAFT);
  dismiss("note");
}

export function startNote(time = draft().text ? draft().time : clock(state.playback.time)) {
  changeDraft({ time });
  focusSoon("#note-text");
}

/** A deleted note comes back under another id, which earlier changes to it must then be undone by. @type {Map<number, number>} */
const restoredAs = new Map();

/** @param {number} id @returns {string} */
const noteAddress = (id) => (restoredAs.has(id) ? noteAddress(Number(restoredAs.get(id))) : address(`notes/${id}`));

/** @param {Note} note */
async function restore(note) {
  /** @type {Note[]} */
  const [made] = await api("POST", address("notes/new"), [note]);
  if (made) restoredAs.set(note.id, made.id);
  await refresh();
}

/** @param {Written} note */
async function add(note) {
  /** @type {Note[]} */
  const [made] = await api("POST", address("notes/new"), [note]);
  await refresh();
  if (!made) return tell("That note is there already.");
  done(`Noted “${made.text}” at ${times(made)}.`, () => request("DELETE", noteAddress(made.id)).then(refresh));
}

/** @param {Note} old @param {Written} note */
async function replace(old, note) {
  const put = (/** @type {Written} */ body) => request("PUT", noteAddress(old.id), body).then(refresh);
  await put(note);
  done("Changed the note.", () => put(old));
}

export function saveDraft() {
  const video = watchedVideo();
  if (!video) return;
  return attempt("note", async () => {
    const written = draft(video.content);
    if (!written.text.trim()) throw new Error("The note is empty. Type what is happening.");
    await add({ video_id: video.id, text: written.text, ...parseTimes(written.time || clock(state.playback.time)) });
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
  const earlier = state.notes.find((other) => likeness(other) > 0.3);
  return attempt("accept", () => (earlier && likeness(earlier) < 0.999 ? replace(earlier, note) : add(note)));
}

/** @param {Note} note */
export function startEditing(note) {
  const other = state.notes.find(({ id }) => id === state.editing?.id);
  if (other && (other.text !== state.editing?.text || times(other) !== state.editing.time)) {
    fail("edit", "Save or cancel this change first.");
  } else {
    dismiss("edit");
    update({ editing: { id: note.id, text: note.text, time: times(note) } });
  }
  focusSoon("#edit-text");
}

export function stopEditing() {
  focusSoon(`#note-${state.editing?.id} .edit`);
  dismiss("edit");
  update({ editing: null });
}

export function saveEdit() {
  return attempt("edit", async () => {
    const { editing } = state;
    const old = state.notes.find(({ id }) => id === editing?.id);
    if (!editing || !old) return;
    const bounds = editing.time === times(old) ? { start: old.start, end: old.end } : parseTimes(editing.time);
    await replace(old, { video_id: old.video_id, text: editing.text, ...bounds });
    stopEditing();
  });
}

/** @param {Note} note */
export function deleteNote(note) {
  return attempt(`note ${note.id}`, async () => {
    const place = state.notes.findIndex(({ id }) => id === note.id);
    const neighbours = [state.notes[place + 1], state.notes[place - 1]].map((other) => `#note-${other?.id} .delete`);
    await request("DELETE", address(`notes/${note.id}`));
    await refresh();
    focusSoon(...neighbours, "#tab-notes");
    if (note.video_id === null) tell("Deleted the note.");
    else done("Deleted the note.", () => restore(note));
  });
}

/** A file that names no video is about the one of its own name, or else the open one. @param {File} file */
export function importNotes(file) {
  return attempt("notes", async () => {
    /** @type {(video?: number) => Promise<Schemas["Imported"]>} */
    const send = (video) => api("POST", address("notes/import", { name: file.name, video }), file);
    const { notes, warnings } = await send().catch((error) => {
      if (!watchedVideo()) throw error;
      return send(watchedVideo()?.id);
    });
    await refresh();
    tell([`Imported ${count(notes.length, "new note")}.`, ...warnings].join(" "), { lasting: warnings.length > 0 });
  });
}

export const teach = () => attempt("notes", () => request("POST", address("teach")).then(refresh));
