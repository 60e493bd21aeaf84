// All that the page knows. Actions replace parts of it, and views and followers are worked out from it.
import { areSame } from "./dom.js";

/** @type {Search} */
export const NO_SEARCH = {
  q: "",
  like: [],
  unlike: [],
  top: 12,
  video: null,
  folder: null,
  model: null,
  in: null,
  order: null,
  after: null,
  before: null,
  since: null,
  until: null,
  all: false,
  closer: false,
  literal: false,
};

/** @type {Readonly<State>} */
export const state = {
  status: null,
  offline: "",
  library: {
    path: "",
    videos: [],
    byId: new Map(),
    byContent: new Map(),
    folders: [],
    channels: [],
    models: [],
    model: "",
  },
  saved: { notes: [], collections: [], lists: [], accepted: [] },
  edits: [],
  conflicts: [],
  past: [],
  future: [],
  collection: null,
  panel: "library",
  typed: "",
  search: NO_SEARCH,
  answer: null,
  withGuesses: false,
  outlined: "",
  outline: null,
  runs: { list: "", aligned: "", ticked: [] },
  figures: null,
  corrected: {},
  pair: null,
  browsing: { by: "day", filter: "", onlyMissing: false, top: 0, width: 0, height: 0 },
  watching: null,
  dragged: null,
  draggedSteps: null,
  playback: { time: 0, playing: false, muted: false, message: "", through: false },
  curve: null,
  transcript: null,
  side: "transcript",
  chosen: {},
  pasted: {},
  drafts: {},
  editing: null,
  dialog: null,
  jobs: {},
  busy: {},
  problems: {},
  notice: null,
};

/** @type {(() => void)[]} */
const listeners = [];
let isDue = false;

/** The changes of one event are announced together. @param {Partial<State>} change */
export function update(change) {
  Object.assign(state, change);
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    for (const listener of listeners) listener();
  });
}

/**
 * Change some fields of one part, if it is there.
 * @template {keyof State} Part
 * @param {Part} part @param {Partial<NonNullable<State[Part]>>} change
 */
export function amend(part, change) {
  if (state[part]) update({ [part]: { ...Object(state[part]), ...change } });
}

/** @param {() => void} listener */
export function subscribe(listener) {
  listeners.push(listener);
}

/** Do something now, and whenever one of the inputs is another. @param {() => unknown[]} inputs @param {() => unknown} effect */
export function follow(inputs, effect) {
  const listener = derived(inputs, effect);
  subscribe(listener);
  listener();
}

/**
 * A value that is worked out again only when one of its inputs is another.
 * @template Value
 * @param {() => unknown[]} inputs @param {() => Value} compute
 */
export function derived(inputs, compute) {
  /** @type {{ inputs: unknown[], value: Value } | null} */
  let last = null;
  return () => {
    const now = inputs();
    if (!last || !areSame(last.inputs, now)) last = { inputs: now, value: compute() };
    return last.value;
  };
}
