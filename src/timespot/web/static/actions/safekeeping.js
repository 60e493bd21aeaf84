// The trash, and backups.
import { api, download } from "../core/api.js";
import { count } from "../core/format.js";
import { state, update } from "../core/store.js";
import { ask } from "./dialogs.js";
import { attempt, tell } from "./feedback.js";
import { allSaved } from "./saving.js";
import { refresh } from "./sync.js";

const LARGEST_BACKUP = 256 * 2 ** 20;

export function showTrash() {
  return attempt("trash", async () => {
    await allSaved();
    update({ dialog: { kind: "trash", items: await api("GET trash", {}), restored: [] } });
  });
}

/** It stays in the list, marked, so that no other moves under the pointer. @param {Deleted} item */
export function restoreDeleted({ id }) {
  return attempt("dialog", async () => {
    await api("POST trash/restore", {}, { id });
    await refresh();
    if (state.dialog?.kind === "trash")
      update({ dialog: { ...state.dialog, restored: [...state.dialog.restored, id] } });
  });
}

export const emptyTrash = () =>
  ask("Empty the trash?", "All that is in it is erased, and cannot be had back.", "Erase", async () => {
    await api("DELETE trash", {});
    update({ past: [], future: [] });
  });

export function downloadBackup() {
  return attempt("backup", async () => {
    await allSaved();
    await download(`timespot-backup-${new Date().toISOString().slice(0, 10)}.zip`, "GET backup", {});
  });
}

/** @param {File} file */
export function restoreBackup(file) {
  const detail =
    "Its notes, collections, lists of steps, models and folders are added to this library's. No note is deleted or doubled. Footage that had been removed when it was taken is removed here too.";
  ask(`Restore ${file.name}?`, detail, "Restore", async () => {
    if (file.size > LARGEST_BACKUP) throw new Error("That file is over 256 MiB. Use timespot restore for it.");
    const { added, warnings } = await api("POST restore", {}, file);
    const counts = [
      count(added.notes, "note"),
      count(added.moments, "kept moment"),
      `${count(added.step_lists, "list")} of steps`,
      count(added.models, "model"),
    ];
    tell([`Added ${counts.join(", ")} and ${count(added.folders.length, "folder")}.`, ...warnings].join(" "), {
      lasting: true,
    });
  });
}
