// Telling the user how things went: work under way, failures with a retry, and brief notices.
import { amend, state, update } from "../core/store.js";

const NOTICE_LASTS = 5000;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} place @param {string} message @param {Problem["retry"]} retry */
export const fail = (place, message, retry = null) => amend("problems", { [place]: { message, retry } });

/** @param {string} place */
export function dismiss(place) {
  if (state.problems[place]) amend("problems", { [place]: null });
}

/** Do some work, unless that place is still busy with the last. @param {string} place @param {() => unknown} work */
export async function attempt(place, work) {
  if (state.busy[place]) return;
  dismiss(place);
  amend("busy", { [place]: true });
  try {
    await work();
  } catch (error) {
    fail(place, messageOf(error), () => attempt(place, work));
  } finally {
    amend("busy", { [place]: false });
  }
}

/** For work of which only the newest counts, such as a search. @param {string} place */
export function newestOnly(place) {
  let controller = new AbortController();
  /** @param {(signal: AbortSignal) => unknown} work */
  return async function run(work) {
    controller.abort();
    controller = new AbortController();
    const { signal } = controller;
    dismiss(place);
    amend("busy", { [place]: true });
    try {
      await work(signal);
    } catch (error) {
      if (!signal.aborted) fail(place, messageOf(error), () => run(work));
    } finally {
      if (!signal.aborted) amend("busy", { [place]: false });
    }
  };
}

/** It `offers` a button for "undo" or "redo", or none. @param {string} text */
export function tell(text, { offers = "", lasting = false } = {}) {
  const notice = { text, offers, lasting };
  update({ notice });
  if (!lasting) setTimeout(() => state.notice === notice && update({ notice: null }), NOTICE_LASTS);
}
