// An edit is one thing before and after a change. So it can be shown before it is saved, checked against what the
// library holds by then, kept through a reload, and turned round.

/** Its opposite. What that brings back comes from the trash, as it then was. @param {Edit} edit @returns {Edit} */
export function inverse(edit) {
  const places = edit.kind === "moment" ? { from: edit.to, to: edit.from } : {};
  return /** @type {Edit} */ ({ ...edit, ...places, before: edit.after, after: edit.before, fromTrash: true });
}

/** What it is about, as the trash names that. @param {Edit} edit */
export function subjectOf(edit) {
  if (edit.kind === "selection") return edit.kind;
  if (edit.kind === "steps") return `steps/${edit.list}/${edit.content}`;
  return [edit.kind, ...(edit.kind === "moment" ? [edit.collection] : []), (edit.before ?? edit.after)?.id].join("/");
}

/** Add one to a list of edits. If it goes on from the last, the two become one. @param {Edit[]} edits @param {Edit} next */
export function extended(edits, next) {
  const last = edits.at(-1);
  if (!last?.after || !next.after || subjectOf(last) !== subjectOf(next)) return [...edits, next];
  const [before, after] = [last.before && { ...next.before, ...last.before }, { ...last.after, ...changes(next) }];
  return edits.with(-1, /** @type {Edit} */ ({ ...last, before, after }));
}

/** The fields that it changes. Bounds go together. @param {{ before: object | null, after: object | null }} edit */
export function changes({ before, after }) {
  const differs = (/** @type {string} */ name) =>
    JSON.stringify(Object(after)[name]) !== JSON.stringify(Object(before)[name]);
  const isChanged = (/** @type {string} */ name) =>
    name === "start" || name === "end" ? differs("start") || differs("end") : differs(name);
  return Object.fromEntries(Object.entries(after ?? {}).filter(([name]) => isChanged(name)));
}

/** @template {{ id: string | number }} Thing @param {Thing[]} all @param {Change<Thing>} edit @param {number | null} to */
function among(all, edit, to = null) {
  const place = all.findIndex(({ id }) => id === (edit.before ?? edit.after)?.id);
  if (place < 0) return edit.after && !edit.before ? all.toSpliced(to ?? all.length, 0, edit.after) : all;
  if (!edit.before) return all;
  const others = all.toSpliced(place, 1);
  return edit.after ? others.toSpliced(to ?? place, 0, { ...all[place], ...changes(edit) }) : others;
}

/** @param {StepList} list @param {Extract<Edit, { kind: "steps" }>} edit @returns {StepList} */
function withPlaces(list, { content, after }) {
  const old = list.placements.find((each) => each.content === content);
  const steps = Object.entries({ ...old?.steps, ...after }).flatMap(([id, step]) => (step ? [[id, step]] : []));
  const placement = { content, video: "", ...old, steps: Object.fromEntries(steps) };
  return { ...list, placements: [...list.placements.filter((each) => each !== old), placement] };
}

/** Only the server knows which steps are still `accepted` afterwards. @param {Work} work @param {Edit} edit @returns {Work} */
export function applied(work, edit) {
  const { notes, collections, lists } = work;
  switch (edit.kind) {
    case "note":
      return { ...work, notes: among(notes, edit), accepted: [] };
    case "collection":
      return { ...work, collections: among(collections, edit) };
    case "moment": {
      const changed = (/** @type {Collection} */ each) => ({ ...each, moments: among(each.moments, edit, edit.to) });
      return { ...work, collections: collections.map((each) => (each.id === edit.collection ? changed(each) : each)) };
    }
    case "list":
      return { ...work, lists: among(lists, edit), accepted: [] };
    case "steps":
      return {
        ...work,
        lists: lists.map((each) => (each.id === edit.list ? withPlaces(each, edit) : each)),
        accepted: [],
      };
    default:
      return work;
  }
}

/** The thing that an edit is about, as it is in that work. @param {Work} work @param {Edit} edit */
export function currentIn({ notes, collections, lists }, edit) {
  if (edit.kind === "selection") return null;
  if (edit.kind === "steps") {
    const steps = lists.find(({ id }) => id === edit.list)?.placements.find((p) => p.content === edit.content)?.steps;
    return Object.fromEntries(Object.keys(edit.after).map((id) => [id, steps?.[id] ?? null]));
  }
  const all =
    edit.kind === "moment"
      ? collections.find(({ id }) => id === edit.collection)?.moments
      : { note: notes, collection: collections, list: lists }[edit.kind];
  return all?.find(({ id }) => id === (edit.before ?? edit.after)?.id) ?? null;
}

/** The same change, made to the thing as it is now. @param {Work} work @param {Edit} edit */
export function rebased(work, edit) {
  const before = currentIn(work, edit);
  return before ? /** @type {Edit} */ ({ ...edit, before, after: { ...before, ...changes(edit) } }) : edit;
}

export const newId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(16);
