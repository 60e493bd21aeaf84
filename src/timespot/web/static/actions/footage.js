// Adding and removing footage, and steering its indexing.
import { api } from "../core/api.js";
import { focusSoon } from "../core/dom.js";
import { count, fileName, length, liesIn } from "../core/format.js";
import { work } from "../core/selectors.js";
import { follow, state, update } from "../core/store.js";
import { ask, closeDialog } from "./dialogs.js";
import { attempt, tell } from "./feedback.js";
import { allSaved } from "./saving.js";
import { refresh } from "./sync.js";

/** @param {() => Promise<unknown>} call */
const send = (call) => attempt("indexing", () => call().then(refresh));

/** @param {Given<"POST indexing/{order}">["order"]} order */
export const steer = (order) => send(() => api("POST indexing/{order}", { order }));

/** @param {string} channel @param {boolean} isWanted */
export function setChannel(channel, isWanted) {
  const others = state.library.channels.filter((name) => name !== channel);
  const channels = /** @type {Sent<"PUT channels">["channels"]} */ (isWanted ? [...others, channel] : others);
  return send(() => api("PUT channels", {}, { channels }));
}

/** @param {Folder} folder @param {boolean} narration */
export const setNarration = ({ path }, narration) => send(() => api("PATCH folders", {}, { path, narration }));

export function pickFolder() {
  update({ dialog: { kind: "folder", typed: "", listing: null } });
  return browseTo("");
}

/** @param {string} typed */
export function typeFolder(typed) {
  if (state.dialog?.kind === "folder") update({ dialog: { ...state.dialog, typed } });
}

/** @param {string} path */
export function browseTo(path) {
  return attempt("dialog", async () => {
    const before = state.dialog;
    const listing = await api("GET folders", { path });
    if (state.dialog?.kind !== "folder") return;
    if (document.activeElement?.closest(".folder-list")) focusSoon(".folder-list button", "#folder-path");
    update({ dialog: { kind: "folder", typed: state.dialog === before ? listing.path : state.dialog.typed, listing } });
  });
}

/** The library's folders in that one. @param {string} path */
const innerFolders = (path) => state.library.folders.map((other) => other.path).filter((other) => liesIn(other, path));

/** @param {string} path */
async function add(path) {
  await api("POST folders", {}, { path });
  tell(`Added ${fileName(path)}. You can search as soon as its first video has been looked at.`);
}

/** The dialog opens at the home folder, so that one, or any that holds much else, is added only if that is meant. */
export function addFolder() {
  return attempt("dialog", async () => {
    if (state.dialog?.kind !== "folder") return;
    if (!state.dialog.typed.trim()) throw new Error("Choose a folder, or type its path.");
    const { path, roots } = await api("GET folders", { path: state.dialog.typed });
    const [isHome, inner] = [path === roots[0], innerFolders(path).map(fileName)];
    if (!isHome && !inner.length) return add(path).then(refresh).then(closeDialog);
    const besides = inner.length ? `, and not only those in ${inner.join(", ")}` : "";
    const detail = `Every video anywhere in ${path} would be indexed${besides}.`;
    ask(isHome ? "Add your whole home folder?" : `Add all of ${fileName(path)}?`, detail, "Add", () => add(path));
  });
}

export function showProblems() {
  return attempt("indexing", async () => {
    update({ dialog: { kind: "problems", files: await api("GET indexing/problems", {}) } });
  });
}

export function followProblems() {
  follow(
    () => [state.status?.indexing.problems, state.status?.indexing.skipped],
    async () => {
      const files = state.dialog?.kind === "problems" && (await api("GET indexing/problems", {}).catch(() => null));
      if (files && state.dialog?.kind === "problems") update({ dialog: { kind: "problems", files } });
    },
  );
}

/** The history goes too, since it holds what results have quoted.
 * @param {string} what @param {Video[]} videos @param {() => Promise<unknown>} forget */
function confirmForgetting(what, videos, forget, remarks = "") {
  const [going, { notes, collections }] = [new Set(videos.map(({ content }) => content)), work()];
  const noted = notes.filter(({ fingerprint }) => going.has(fingerprint.split(":")[0]));
  const kept = collections.flatMap(({ moments }) => moments).filter(({ content }) => going.has(content));
  const footage = length({ start: 0, end: videos.reduce((sum, { duration }) => sum + duration, 0) });
  const detail = [
    `That removes ${count(videos.length, "video")} (${footage}), with all that was indexed, and anything in the trash that is about that footage.`,
    remarks,
    `No file is deleted. Your ${count(noted.length, "note")}, ${count(kept.length, "kept moment")} and any corrected steps stay.`,
  ];
  ask(`Remove ${what} from the library?`, detail.filter(Boolean).join(" "), "Remove", async () => {
    await allSaved();
    await forget();
    update({ past: [], future: [] });
  });
}

/** Folders that were added inside it stay. @param {Folder} folder */
export function forgetFolder({ path }) {
  const { videos, folders } = state.library;
  const [inner, outer] = [innerFolders(path), folders.find((other) => liesIn(path, other.path))];
  const remarks = [
    inner.length && `What you added inside it stays: ${inner.map(fileName).join(", ")}.`,
    outer && `It is then passed over in ${fileName(outer.path)}, until you add it again.`,
  ];
  confirmForgetting(
    fileName(path),
    videos.filter((video) => liesIn(video.path, path) && !inner.some((other) => liesIn(video.path, other))),
    () => api("DELETE folders", { path, keep_inner: true }),
    remarks.filter(Boolean).join(" "),
  );
}

/** @param {Video} video */
export const forgetVideo = (video) =>
  confirmForgetting(video.label, [video], () => api("DELETE videos/{video}", { video: video.id }));

export function forgetMissing() {
  const missing = state.library.videos.filter(({ there }) => !there);
  confirmForgetting(count(missing.length, "missing video"), missing, () => api("DELETE missing", {}));
}
