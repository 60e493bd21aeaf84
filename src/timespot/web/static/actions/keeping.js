// Collections.
import { newId } from "../core/edits.js";
import { count, tidied } from "../core/format.js";
import {
  collections,
  currentCollection,
  FIRST_COLLECTION,
  keptAs,
  settledSelection,
  shownResults,
  watchedSentence,
} from "../core/selectors.js";
import { amend, state, update } from "../core/store.js";
import { tell } from "./feedback.js";
import { change } from "./saving.js";

/** @param {string} id @param {string} name @returns {Edit} */
const making = (id, name) => ({ kind: "collection", before: null, after: { id, name, moments: [] } });

/** @param {string} collection @param {Kept | null} before @param {Kept | null} after
 * @param {number | null} from @param {number | null} to @returns {Edit} */
const changing = (collection, before, after, from = null, to = null) => ({
  kind: "moment",
  collection,
  before,
  after,
  from,
  to,
});

/** Put moments last in the current collection, which is made if there is none. @param {Kept[]} moments */
function add(moments, verb = "Kept", run = "") {
  const current = currentCollection();
  const { id, name } = current ?? { id: newId(), name: FIRST_COLLECTION };
  const puts = moments.map((moment) => changing(id, null, moment));
  change(`${verb} in “${name}”.`, current ? puts : [making(id, name), ...puts], run);
  update({ collection: id });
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
  amend("watching", { moment: moment.origin && !moment.id ? moment : kept, step: null, asked: state.search.q });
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
  if (!kept) return add([{ ...moment, ...span, id }], "Corrected, and kept", `bounds ${id}`);
  const edit = changing(kept.collection.id, kept.moment, { ...kept.moment, ...span });
  change(`Corrected in “${kept.collection.name}”.`, [edit], `bounds ${id}`);
}

/** @param {Collection} collection @param {Kept} moment @param {number} position */
export function move({ id, moments }, moment, position) {
  if (position < 0 || position >= moments.length || moments[position] === moment) return;
  change(`Moved to place ${position + 1}.`, [changing(id, moment, moment, moments.indexOf(moment), position)]);
}

/** @param {Collection} collection @param {Kept} moment @param {string} text */
export const relabel = ({ id }, moment, text) =>
  change("Changed the label.", [changing(id, moment, { ...moment, text })]);

/** @param {Collection} collection @param {Kept} moment */
export const discard = ({ id, name, moments }, moment) =>
  change(`Removed from “${name}”.`, [changing(id, moment, null, moments.indexOf(moment))]);

export function startCollection() {
  const [collection, names] = [newId(), collections().map(({ name }) => name)];
  let number = names.length + 1;
  while (names.includes(`Collection ${number}`)) number++;
  change("Made a collection.", [making(collection, `Collection ${number}`)]);
  update({ collection });
}

/** @param {Collection} collection @param {string} typed */
export function rename({ id, name }, typed) {
  if (!tidied(typed)) return tell("A collection needs a name.");
  const before = { id, name, moments: [] };
  change("Renamed the collection.", [{ kind: "collection", before, after: { ...before, name: tidied(typed) } }]);
}

/** @param {Collection} before */
export const deleteCollection = (before) =>
  change(`Deleted “${before.name}”.`, [{ kind: "collection", before, after: null }]);
