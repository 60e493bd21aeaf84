// Telling the user how things went: work under way, failures with a retry, brief notices, and undo.
import { amend, state, update } from "../core/store.js";

const NOTICE_LASTS = 5000;
const ONE_GESTURE = 1500; // milliseconds within which repeated nudges are undone together
const UNDO_DEPTH = 100;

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

/** @param {string} text */
export function tell(text, { undoable = false, lasting = false } = {}) {
  const notice = { text, undoable, lasting };
  update({ notice });
  if (!lasting) setTimeout(() => state.notice === notice && update({ notice: null }), NOTICE_LASTS);
}

/** Say what was done, and keep the way back. Quick changes of one `run` count as one.
 * @param {string} label @param {() => unknown} undo */
export function done(label, undo, run = "") {
  const [last, at] = [state.history.at(-1), Date.now()];
  const goesOn = run && last?.run === run && at - last.at < ONE_GESTURE;
  const history = goesOn ? state.history.with(-1, { ...last, at }) : [...state.history, { label, undo, run, at }];
  update({ history: history.slice(-UNDO_DEPTH) });
  tell(goesOn ? last.label : label, { undoable: true });
}

export function undo() {
  const last = state.history.at(-1);
  if (!last) return tell("There is nothing to undo.");
  update({ history: state.history.slice(0, -1) });
  return attempt(`undo ${last.at}`, async () => {
    await last.undo();
    tell(`Undone: ${last.label}`);
  });
}
