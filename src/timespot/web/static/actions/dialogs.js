// Opening and closing the one dialog.
import { afterRender } from "../core/dom.js";
import { update } from "../core/store.js";
import { dismiss } from "./feedback.js";
import { refresh } from "./sync.js";

export const closeDialog = () => document.querySelector("dialog")?.close();

/** The browser gives the focus back to whatever opened it, if that is still there. */
export function onDialogClosed() {
  dismiss("dialog");
  update({ dialog: null });
  afterRender(() => document.activeElement === document.body && document.getElementById("panel")?.focus());
}

/** Do something only once the user has agreed.
 * @param {string} question @param {string} detail @param {string} verb @param {() => Promise<unknown>} work */
export function ask(question, detail, verb, work) {
  dismiss("dialog");
  update({ dialog: { kind: "confirm", question, detail, verb, work: () => work().then(refresh).then(closeDialog) } });
}
