// The notes, by video, and teaching from them.
import { downloadNotes } from "../actions/exporting.js";
import {
  deleteNote,
  editedNote,
  importNotes,
  saveEdit,
  startAttaching,
  startEditing,
  stopEditing,
  teach,
} from "../actions/noting.js";
import { refine } from "../actions/searching.js";
import { openMoment, openVideo } from "../actions/watching.js";
import { h, memo } from "../core/dom.js";
import { fileName, times } from "../core/format.js";
import { work } from "../core/selectors.js";
import { amend, derived, state } from "../core/store.js";
import { bar, button, empty, fileButton, form, problem, signButton, textField } from "./parts.js";

/** Notes on a video that has left its path stand apart from those on the one that is there now.
 * One that is being edited stays, even if another window deletes it. */
const byVideo = derived(
  () => [work().notes, editedNote()],
  () => {
    const [{ notes }, edited] = [work(), editedNote()];
    const all = !edited || notes.some(({ id }) => id === edited.id) ? notes : [...notes, edited];
    return Map.groupBy(all, ({ fingerprint }) => fingerprint.split(":")[0]);
  },
);

/** @param {Note} note */
const videoOfNote = ({ video_id }) => state.library.byId.get(video_id ?? -1);

/** Why the note cannot be changed, or its video watched. @param {Note} note */
function hindrance(note) {
  const stage = videoOfNote(note)?.state;
  if (note.displaced || stage === "changed")
    return "Another video is now in its file's place. These notes can be changed again when it is back.";
  if (!stage)
    return "This video is no longer in the library. Its notes are kept, and can be changed again when it is back.";
  return stage === "missing" ? "Its file is missing, so it cannot be watched. The notes still count." : "";
}

/** @param {NoteDraft} editing */
function editor({ text, time }) {
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    stopEditing();
  };
  return form(
    saveEdit,
    { class: "row grow", onkeydown },
    textField(time, (typed) => amend("editing", { time: typed }), { class: "time", "aria-label": "Time of the note" }),
    textField(text, (typed) => amend("editing", { text: typed }), {
      id: "edit-text",
      class: "grow",
      "aria-label": "Text of the note",
    }),
    h("button", { class: "primary" }, state.busy.edit ? "Saving…" : "Save"),
    button("Cancel", stopEditing),
  );
}

/** @param {Note} note */
function plain(note) {
  const [video, { text, start, end }] = [videoOfNote(note), note];
  const watch = () =>
    video &&
    (end === null
      ? openVideo(video.content, start)
      : openMoment({ content: video.content, video: video.path, text, start, end }));
  return [
    button(times(note), watch, { class: "link times", off: !video?.there }),
    h("span", { class: "grow text" }, text),
    button("Edit", () => startEditing(note), { class: "quiet edit", off: !video || video.state === "changed" }),
    signButton("×", "Delete", () => deleteNote(note), { class: "delete" }),
  ];
}

/** @param {Note} note */
function row(note) {
  const props = { key: note.id, id: `note-${note.id}`, class: "row" };
  if (state.editing?.id === note.id) return h("li", props, editor(state.editing), problem("edit"));
  return memo(note.id, [note, state.library], () => h("li", props, plain(note)));
}

/** @param {[string, Note[]]} group */
function section([key, notes]) {
  const [first] = notes;
  return h(
    "section",
    { key, class: "notes" },
    h("h2", { title: first.video }, videoOfNote(first)?.label ?? `${fileName(first.video)} (gone)`),
    hindrance(first) &&
      h(
        "div",
        { class: "remark row" },
        h("p", { class: "grow" }, hindrance(first)),
        button("Attach to a video", () => startAttaching(notes)),
      ),
    h("ol", {}, notes.toSorted((a, b) => a.start - b.start || a.id - b.id).map(row)),
  );
}

function teaching() {
  const { state: stage = "idle", progress = 0, message, model } = state.status?.teaching ?? {};
  return h(
    "div",
    { id: "teaching", class: stage === "failed" ? "problem" : stage === "idle" ? null : "remark" },
    h("p", { role: "status" }, stage === "running" ? "Teaching…" : message),
    stage === "running" && bar(progress, "Teaching"),
    model && button("Search with the new model", () => refine({ model })),
  );
}

/** @returns {View} */
export function notesPanel() {
  const isTeaching = state.status?.teaching.state === "running" && !state.offline;
  const about =
    "Check how much the notes help, and save them as a model for other libraries. Searches here use them anyway.";
  return [
    h(
      "div",
      { class: "row" },
      button("Teach from notes", teach, { id: "teach", title: about, off: isTeaching }),
      h("span", { class: "grow" }),
      fileButton("Import", importNotes, {
        id: "import",
        title: "A table, subtitles, an editor's markers, or lines that start with a time",
      }),
      button("Export", downloadNotes, { off: !work().notes.length }),
    ),
    problem("notes"),
    teaching(),
    byVideo().size
      ? Array.from(byVideo(), section)
      : empty(
          "No notes yet",
          h(
            "p",
            {},
            "While you watch, type what is happening, or press “This is it” on a right result. The next search learns from it.",
          ),
        ),
  ];
}
