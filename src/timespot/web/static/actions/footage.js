// Adding and removing footage, and steering its indexing.
import { address, api, request } from "../core/api.js";
import { focusSoon } from "../core/dom.js";
import { count, fileName } from "../core/format.js";
import { state, update } from "../core/store.js";
import { attempt, dismiss, tell } from "./feedback.js";
import { refresh } from "./sync.js";

/** @param {Parameters<typeof request>} call */
const send = (...call) => attempt("indexing", () => request(...call).then(refresh));

/** @param {"pause" | "resume" | "cancel" | "finish"} order */
export const steer = (order) => send("POST", address(`indexing/${order}`));

/** @param {string} channel @param {boolean} isWanted */
export function setChannel(channel, isWanted) {
  const others = state.library.channels.filter((name) => name !== channel);
  return send("PUT", address("channels"), { channels: isWanted ? [...others, channel] : others });
}

/** @param {Folder} folder @param {boolean} narration */
export const setNarration = ({ path }, narration) => send("PATCH", address("folders"), { path, narration });

export const closeDialog = () => document.querySelector("dialog")?.close();

export function onDialogClosed() {
  dismiss("dialog");
  update({ dialog: null });
}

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
    /** @type {Listing} */
    const listing = await api("GET", address("folders", { path }));
    if (state.dialog?.kind !== "folder") return;
    if (document.activeElement?.closest(".folder-list")) focusSoon(".folder-list button", "#folder-path");
    update({ dialog: { kind: "folder", typed: state.dialog === before ? listing.path : state.dialog.typed, listing } });
  });
}

export function addFolder() {
  return attempt("dialog", async () => {
    if (state.dialog?.kind !== "folder") return;
    if (!state.dialog.typed.trim()) throw new Error("Choose a folder, or type its path.");
    /** @type {{ path: string }} */
    const { path } = await api("POST", address("folders"), { path: state.dialog.typed });
    await refresh();
    closeDialog();
    tell(`Added ${fileName(path)}. You can search as soon as its first video has been looked at.`);
  });
}

export function showProblems() {
  return attempt("indexing", async () => {
    update({ dialog: { kind: "problems", files: await api("GET", address("indexing/problems")) } });
  });
}

/** @param {string} question @param {string} url */
function confirmForgetting(question, url, extent = "") {
  const detail = `${extent} No file is deleted, and notes and collections stay. What was indexed is dropped, and would have to be indexed again.`;
  const work = () => request("DELETE", url).then(refresh).then(closeDialog);
  update({ dialog: { kind: "confirm", question, detail, work } });
}

/** @param {string} path @param {string} folder */
const liesIn = (path, folder) => path.startsWith(folder) && /^[\\/]/.test(path.slice(folder.length));

/** @param {Folder} folder */
export function forgetFolder({ path }) {
  const { videos, folders } = state.library;
  const inner = folders.filter((other) => liesIn(other.path, path)).map((other) => fileName(other.path));
  const outer = folders.find((other) => liesIn(path, other.path));
  const extent = [
    `That removes ${count(videos.filter((video) => liesIn(video.path, path)).length, "video")}.`,
    inner.length && `The folders inside it go too: ${inner.join(", ")}.`,
    outer && `It is then passed over in ${fileName(outer.path)}, until you add it again.`,
  ];
  confirmForgetting(
    `Remove ${fileName(path)} from the library?`,
    address("folders", { path }),
    extent.filter(Boolean).join(" "),
  );
}

/** @param {Video} video */
export const forgetVideo = ({ id, label }) =>
  confirmForgetting(`Remove ${label} from the library?`, address(`videos/${id}`));

/** @param {number} number */
export const forgetMissing = (number) =>
  confirmForgetting(`Remove ${count(number, "missing video")} from the library?`, address("missing"));
