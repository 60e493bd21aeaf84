// Collections. A change shows at once, waits in the store until the server has it, and can be undone.
import { address, Refusal, request } from "../core/api.js";
import { count } from "../core/format.js";
import {
  collections,
  currentCollection,
  edited,
  keptAs,
  settledSelection,
  shownResults,
  watchedSentence,
} from "../core/selectors.js";
import { amend, follow, state, update } from "../core/store.js";
import { dismiss, done, fail, messageOf, tell } from "./feedback.js";
import { inTurn } from "./sync.js";

const FIRST_NAME = "Kept moments";

const newId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(16);

/** @param {Collection[]} all @param {Edit} edit @returns {Edit[]} */
function inverse(all, edit) {
  const { collection } = edit;
  const old = all.find(({ id }) => id === collection);
  if (!old) return [{ kind: "delete", collection }];
  /** @type {(moment: Kept, position: number) => Edit} */
  const putBack = (moment, position) => ({ kind: "put", collection, moment, position });
  if (edit.kind === "name" || edit.kind === "delete") {
    return [{ kind: "name", collection, name: old.name }, ...(edit.kind === "delete" ? old.moments.map(putBack) : [])];
  }
  const id = edit.kind === "put" ? edit.moment.id : edit.id;
  const position = old.moments.findIndex((moment) => moment.id === id);
  return [position < 0 ? { kind: "remove", collection, id } : putBack(old.moments[position], position)];
}

/** @param {string} label @param {Edit[]} edits */
function change(label, edits, run = "") {
  /** @type {Edit[]} */
  const back = [];
  let all = collections();
  for (const edit of edits) {
    back.unshift(...inverse(all, edit));
    all = edited(all, edit);
  }
  update({ edits: [...state.edits, ...edits] });
  done(label, () => takeBack(back), run);
}

/** A collection that has been filled since it was made, perhaps from another window, stays. @param {Edit[]} edits */
function takeBack(edits) {
  for (const edit of edits) {
    const isFilled = collections().some(({ id, moments }) => id === edit.collection && moments.length);
    if (edit.kind !== "delete" || !isFilled) update({ edits: [...state.edits, edit] });
  }
}

/** Put moments last in the current collection, which is made if there is none. @param {Kept[]} moments */
function add(moments, verb = "Kept", run = "") {
  const current = currentCollection();
  const { id: collection, name } = current ?? { id: newId(), name: FIRST_NAME };
  /** @type {Edit[]} */
  const puts = moments.map((moment) => ({ kind: "put", collection, moment, position: null }));
  change(`${verb} in “${name}”.`, current ? puts : [{ kind: "name", collection, name }, ...puts], run);
  update({ collection });
}

/** @param {Moment} moment */
export const isInCurrent = (moment) => Boolean(keptAs(moment)) && keptAs(moment)?.collection === currentCollection();

/** @param {Moment} moment */
export function keep(moment) {
  if (isInCurrent(moment)) return tell(`It is in “${currentCollection()?.name}”. You can remove it under Kept.`);
  add([{ ...moment, id: newId() }]);
}

export function keepSelection() {
  const moment = settledSelection();
  if (!moment) return tell("Select something first: set its start and its end.");
  if (isInCurrent(moment)) return keep(moment);
  const kept = { ...moment, text: watchedSentence(), id: newId() };
  add([kept]);
  amend("watching", { moment: moment.origin && !moment.id ? moment : kept, step: null });
}

export function keepMatches() {
  const wanted = shownResults().filter(({ found, moment }) => found.match && !isInCurrent(moment));
  if (!wanted.length) return tell("They are all kept already.");
  add(
    wanted.map(({ moment }) => ({ ...moment, id: newId() })),
    `Kept ${count(wanted.length, "moment")}`,
  );
}

/** A result that is corrected is kept, so that the correction is. @param {Moment} moment @param {Span} span */
export function correct(moment, span) {
  const kept = keptAs(moment);
  const id = kept?.moment.id ?? moment.id ?? newId();
  if (kept)
    put(`Corrected in “${kept.collection.name}”.`, kept.collection, { ...kept.moment, ...span }, null, `bounds ${id}`);
  else add([{ ...moment, ...span, id }], "Corrected, and kept", `bounds ${id}`);
}

/** @param {string} label @param {Collection} collection @param {Kept} moment @param {number | null} position */
function put(label, collection, moment, position, run = "") {
  change(label, [{ kind: "put", collection: collection.id, moment, position }], run);
}

/** @param {Collection} collection @param {Kept} moment @param {number} position */
export function move(collection, moment, position) {
  if (position < 0 || position >= collection.moments.length || collection.moments[position] === moment) return;
  put(`Moved to place ${position + 1}.`, collection, moment, position);
}

/** @param {Collection} collection @param {Kept} moment @param {string} text */
export const relabel = (collection, moment, text) => put("Changed the label.", collection, { ...moment, text }, null);

/** @param {Collection} collection @param {Kept} moment */
export const discard = ({ id, name }, moment) =>
  change(`Removed from “${name}”.`, [{ kind: "remove", collection: id, id: moment.id }]);

export function startCollection() {
  const [collection, names] = [newId(), collections().map(({ name }) => name)];
  let number = names.length + 1;
  while (names.includes(`Collection ${number}`)) number++;
  change("Made a collection.", [{ kind: "name", collection, name: `Collection ${number}` }]);
  update({ collection });
}

/** @param {Collection} collection @param {string} name */
export function rename({ id }, name) {
  if (name.trim()) change("Renamed the collection.", [{ kind: "name", collection: id, name: name.trim() }]);
  else tell("A collection needs a name.");
}

/** @param {Collection} collection */
export const deleteCollection = ({ id, name }) => change(`Deleted “${name}”.`, [{ kind: "delete", collection: id }]);

/** @param {Edit} edit */
function send(edit) {
  const route = `collections/${edit.collection}`;
  if (edit.kind === "name") return request("PUT", address(route), { name: edit.name });
  if (edit.kind === "delete") return request("DELETE", address(route));
  if (edit.kind === "remove") return request("DELETE", address(`${route}/moments/${edit.id}`));
  return request("PUT", address(`${route}/moments/${edit.moment.id}`, { position: edit.position }), edit.moment);
}

async function saveEdits() {
  while (state.edits.length) {
    const [edit] = state.edits;
    try {
      await send(edit);
      update({ collections: edited(state.collections, edit), edits: state.edits.slice(1) });
    } catch (error) {
      const status = error instanceof Refusal ? error.status : 0;
      if (status === 404) {
        // another window has deleted the collection
        update({ edits: [{ kind: "name", collection: edit.collection, name: FIRST_NAME }, ...state.edits] });
      } else if (status === 422) {
        update({ edits: state.edits.slice(1) });
        fail("keeping", messageOf(error));
      } else {
        return fail("saving", `Your last change is not saved yet. ${messageOf(error)}`, () => inTurn(saveEdits));
      }
    }
  }
  dismiss("saving");
}

export function followEdits() {
  follow(
    () => [state.edits, state.status],
    () => state.edits.length && inTurn(saveEdits),
  );
  addEventListener("beforeunload", (event) => {
    if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur(); // which saves a label
    if (state.problems.saving) event.preventDefault();
  });
}
