// The dialogs: choosing a folder, the files with problems, the trash, attaching notes, and asking first.
import { closeDialog, onDialogClosed } from "../actions/dialogs.js";
import { attempt } from "../actions/feedback.js";
import { addFolder, browseTo, steer, typeFolder } from "../actions/footage.js";
import { attachNotes } from "../actions/noting.js";
import { emptyTrash } from "../actions/safekeeping.js";
import { h } from "../core/dom.js";
import { count, fileName } from "../core/format.js";
import { amend, state } from "../core/store.js";
import { runsForm } from "./choosing-runs.js";
import { judgeForm } from "./judge.js";
import { button, choice, field, dialogFooter as footer, form, textField, dialogTitle as title } from "./parts.js";
import { trashList } from "./trash.js";

const MOST_LISTED = 200;
const KINDS = { failed: "Could not be indexed", warning: "Indexed, but not wholly", skipped: "Passed over" };

/** @param {string} typed @param {Listing | null} listing */
function folderPicker(typed, listing) {
  /** @type {(label: string, path: string) => Tag} */
  const entry = (label, path) =>
    h(
      "li",
      { key: path },
      button(label, () => browseTo(path), { class: "quiet" }),
    );
  const { parent = null, folders = [], roots = [] } = listing ?? {};
  return form(
    addFolder,
    {},
    title("Add a folder"),
    h("p", {}, "Its videos, and those of the folders inside it, are indexed and then watched."),
    roots.length > 1 &&
      h(
        "div",
        { class: "row" },
        roots.map((root, n) => button(n ? fileName(root) : "Home", () => browseTo(root), { title: root })),
      ),
    textField(typed, typeFolder, { id: "folder-path", "aria-label": "Folder", maxlength: 4096, spellcheck: "false" }),
    h(
      "ul",
      { class: "folder-list", "aria-label": "Folders inside" },
      parent && entry("↑ Up", parent),
      folders.map((path) => entry(fileName(path), path)),
      listing && !folders.length && h("li", { class: "when" }, "No folders inside."),
    ),
    footer(button("Cancel", closeDialog), h("button", { class: "primary" }, "Add this folder")),
  );
}

/** @param {FileProblem[]} files */
function problemList(files) {
  const sections = Array.from(
    Map.groupBy(files, ({ kind }) => kind),
    ([kind, each]) => [
      h("h3", {}, `${KINDS[kind]} (${each.length})`),
      h(
        "ul",
        {},
        each
          .slice(0, MOST_LISTED)
          .map(({ path, reason }) => h("li", {}, reason.includes(path) ? reason : `${path}: ${reason}`)),
      ),
      each.length > MOST_LISTED && h("p", {}, `And ${each.length - MOST_LISTED} more.`),
    ],
  );
  const retry = () => steer("resume").then(closeDialog);
  return [
    title("Files that were not used"),
    h(
      "div",
      { class: "file-list", tabindex: 0, role: "group", "aria-label": "Files" },
      files.length ? sections : h("p", {}, "There are none now."),
    ),
    footer(
      files.some(({ kind }) => kind !== "skipped") && button("Try them again", retry),
      button("Close", closeDialog),
    ),
  ];
}

/** @param {Extract<Dialog, { kind: "attach" }>} shown */
function attaching({ notes, video, shift }) {
  const videos = state.library.videos.filter(({ there, only_words }) => there && !only_words);
  /** @type {[string, string][]} */
  const options = videos.map(({ content, label }) => [content, label]);
  return form(
    attachNotes,
    {},
    title(`Attach ${count(notes.length, "note")} to a video`),
    h(
      "p",
      {},
      `They were made on ${notes[0].video}. Choose its re-encoded or trimmed copy. Its kept moments and steps go along. This cannot be undone.`,
    ),
    field(
      "Video",
      choice([["", "Choose…"], ...options], video, (chosen) => amend("dialog", { video: chosen })),
    ),
    field(
      "Seconds to add to each time: -10 if the first ten were cut off",
      textField(shift, (typed) => amend("dialog", { shift: typed }), { placeholder: "0", class: "time" }),
    ),
    footer(button("Cancel", closeDialog), h("button", { class: "primary" }, "Attach")),
  );
}

/** @param {Dialog} shown @returns {View} */
function contents(shown) {
  if (shown.kind === "folder") return folderPicker(shown.typed, shown.listing);
  if (shown.kind === "problems") return problemList(shown.files);
  if (shown.kind === "attach") return attaching(shown);
  if (shown.kind === "runs") return runsForm(shown);
  if (shown.kind === "judge") return judgeForm(shown);
  if (shown.kind === "trash") {
    return [
      title("Trash"),
      h("p", {}, "Deleted notes, kept moments, collections and lists of steps stay here for 30 days."),
      trashList(shown.items, shown.restored),
      footer(
        shown.items.length > 0 && button("Empty the trash", emptyTrash),
        button("Close", closeDialog, { autofocus: true }),
      ),
    ];
  }
  const confirm = button(shown.verb, () => attempt("dialog", shown.work), { class: "danger" });
  return [title(shown.question), h("p", {}, shown.detail), footer(button("Cancel", closeDialog), confirm)];
}

export function dialog() {
  const mounted = (/** @type {HTMLElement} */ element) => /** @type {HTMLDialogElement} */ (element).showModal();
  return (
    state.dialog &&
    h(
      "dialog",
      { key: state.dialog.kind, "aria-labelledby": "dialog-title", mounted, onclose: onDialogClosed },
      contents(state.dialog),
    )
  );
}
