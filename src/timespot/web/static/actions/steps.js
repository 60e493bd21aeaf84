// The library's lists of steps, on the open video: writing and placing one, correcting it, and making notes of it.
import { api } from "../core/api.js";
import { newId } from "../core/edits.js";
import { count, tidied } from "../core/format.js";
import { listLike, steps as shownSteps, stepList, watchedVideo, work } from "../core/selectors.js";
import { clamp, rounded, SHORTEST, withSide } from "../core/spans.js";
import { amend, state, update } from "../core/store.js";
import { attempt, dismiss, tell } from "./feedback.js";
import { record } from "./history.js";
import { play } from "./player.js";
import { allSaved, change } from "./saving.js";
import { refresh } from "./sync.js";

const TOUCHING = 0.05; // seconds between two steps that share a boundary
const NEW_STEP = 5;

const here = () => state.watching?.content ?? "";

/** @returns {Pasted} */
export const pasted = () => state.pasted[here()] ?? { name: "", text: "", seen: null };

/** @param {Partial<Pasted>} change */
export const changePasted = (change) => amend("pasted", { [here()]: { ...pasted(), ...change } });

export function stopPasting() {
  dismiss("steps");
  amend("pasted", { [here()]: null });
}

/** @param {StepList | null} seen Null for a new one. */
export function editList(seen) {
  const text = seen?.steps.map((step) => step.text).join("\n") ?? "";
  changePasted({ name: seen?.name ?? "", text, seen: seen && { ...seen, placements: [] } });
}

/** @param {string} id */
export function chooseList(id) {
  amend("chosen", { [here()]: id });
  stopPasting();
}

/** @param {Video} video */
export function defaultName(video) {
  const [first, names] = [
    `Steps of ${video.name.replace(/\.[^.]*$/, "").slice(0, 150)}`,
    work().lists.map(({ name }) => name),
  ];
  let name = tidied(first);
  for (let number = 2; names.includes(name); number++) name = `${tidied(first)} (${number})`;
  return name;
}

/** @param {StepList} list */
export function deleteList(list) {
  stopPasting();
  const before = work().lists.find(({ id }) => id === list.id);
  if (before) change(`Deleted “${before.name}”.`, [{ kind: "list", before, after: null }]);
}

/** @param {Video} video @param {StepList} list */
async function place(video, list) {
  await allSaved();
  await api("POST steps/{step_list}/videos/{video}", {
    step_list: list.id,
    video: video.id,
    model: state.search.model,
  });
  await refresh();
  if (here() === video.content) amend("watching", { view: { start: 0, end: video.duration } });
}

/** @param {Video} video @param {StepList} list */
export const placeList = (video, list) => attempt("steps", () => place(video, list));

/** Save what is written, and place it. A list that the library has already is not made twice. @param {Video} video */
export function placePasted(video) {
  return attempt("steps", async () => {
    const { name: typed, text, seen } = state.pasted[video.content] ?? pasted();
    const { steps, warnings } = await api("POST steps/read", {}, { text, earlier: seen?.steps ?? [] });
    await refresh();
    const name = tidied(typed) || (seen?.name ?? defaultName(video));
    const twin =
      !seen && work().lists.findLast((each) => listLike(steps)(each) && [each.name, ""].includes(tidied(typed)));
    const list = twin || { id: seen?.id ?? newId(), name, steps, placements: [] };
    if (!twin) change(`Saved “${name}”.`, [{ kind: "list", before: seen, after: list }]);
    amend("chosen", { [video.content]: list.id });
    amend("pasted", { [video.content]: null });
    if (warnings.length) tell(warnings.join(" "), { lasting: true });
    await allSaved();
    if (!state.conflicts.some(({ edit }) => edit.after && "id" in edit.after && edit.after.id === list.id))
      await place(video, list);
  });
}

/** Store the steps whose times differ, as corrections. @param {string} label @param {Step[]} old @param {Step[]} steps */
export function commitSteps(label, old, steps, run = "") {
  const list = stepList()?.id;
  const changed = steps.filter(({ span }, n) => span?.start !== old[n].span?.start || span?.end !== old[n].span?.end);
  update({ draggedSteps: null });
  if (!list || !changed.length) return;
  const before = Object.fromEntries(changed.map(({ id, placed }) => [id, placed]));
  const after = Object.fromEntries(
    changed.map(({ id, span }) => [id, { start: null, end: null, ...span, match: true, corrected: true }]),
  );
  change(label, [{ kind: "steps", list, content: here(), before, after }], run);
}

/** The nearest step on that side in the video, whatever the list's order has become.
 * @param {Step[]} steps @param {number} time @param {keyof Span} side */
function neighbour(steps, time, side) {
  const away = (/** @type {Span} */ { start }) => (side === "end" ? start - time : time - start);
  const beyond = steps.flatMap(({ span }, place) => (span && away(span) > 0 ? [{ place, span }] : []));
  return beyond.sort((a, b) => away(a.span) - away(b.span)).at(0) ?? null;
}

/** Whether the next step starts where this one ends. @param {Step[]} steps @param {Span} span */
export const leadsOn = (steps, { start, end }) =>
  (neighbour(steps, start, "end")?.span.start ?? Infinity) - end < TOUCHING;

/** A neighbour that shares the boundary follows it, and one that is run into gives way.
 * @param {Step[]} steps @param {number} index @param {keyof Span} side @param {number} time */
export function withBoundary(steps, index, side, time) {
  const old = steps[index].span;
  if (!old) return steps;
  const [other, duration] = [neighbour(steps, old.start, side), watchedVideo()?.duration ?? time];
  const facing = side === "end" ? "start" : "end";
  const reach = other ? withSide(other.span, facing, time, duration)[facing] : time;
  const span = withSide(old, side, reach, duration);
  const moved = steps.with(index, { ...steps[index], span });
  if (!other) return moved;
  const gapOf = (/** @type {Span} */ own) => (other.span[facing] - own[side]) * (side === "end" ? 1 : -1);
  if (gapOf(old) >= TOUCHING && gapOf(span) >= 0) return moved;
  return moved.with(other.place, { ...steps[other.place], span: { ...other.span, [facing]: span[side] } });
}

/** @param {string} id @param {Span} span */
export function setStepSpan(id, span) {
  const steps = shownSteps();
  const index = steps.findIndex((step) => step.id === id);
  /** @type {(keyof Span)[]} */
  const sides = span.start > (steps[index].span?.start ?? 0) ? ["end", "start"] : ["start", "end"];
  const placed = sides.reduce((all, side) => withBoundary(all, index, side, span[side]), steps);
  commitSteps("Corrected the step.", steps, placed, `step ${id}`);
}

/** Mark a step as skipped; or start a skipped one at the playhead, as far as the order allows. @param {number} index */
export function toggleSkipped(index) {
  const [steps, video] = [shownSteps(), watchedVideo()];
  if (!video) return;
  if (steps[index].span) {
    return commitSteps("Marked the step as skipped.", steps, steps.with(index, { ...steps[index], span: null }));
  }
  const before = steps.findLast((step, n) => n < index && step.span)?.span;
  const after = steps.find((step, n) => n > index && step.span)?.span;
  const [earliest, latest] = [before ? before.start + SHORTEST : 0, after ? after.end - SHORTEST : video.duration];
  if (latest - earliest < SHORTEST) return tell("There is no room for it between its neighbours.");
  const start = rounded(clamp(state.playback.time, earliest, Math.max(earliest, latest - NEW_STEP)));
  const span = { start, end: rounded(Math.min(latest, start + NEW_STEP)) };
  const placed = steps.map((step, n) => {
    if (before && step.span === before) return { ...step, span: { ...before, end: Math.min(before.end, span.start) } };
    if (after && step.span === after) return { ...step, span: { ...after, start: Math.max(after.start, span.end) } };
    return n === index ? { ...step, span } : step;
  });
  commitSteps("Placed the step. Drag its bounds to correct them.", steps, placed);
  amend("watching", { step: steps[index].id, asked: state.search.q });
}

/** @param {number} index */
export function watchStep(index) {
  const { id, span } = shownSteps()[index];
  if (!span) return;
  amend("watching", { step: id, asked: state.search.q });
  play(span);
}

/** @param {Video} video @param {StepList} list */
export function acceptSteps(video, list) {
  return attempt("steps", async () => {
    await allSaved();
    const changes = await api("POST steps/{step_list}/videos/{video}/notes", { step_list: list.id, video: video.id });
    const [made, old] = [changes.filter(({ after }) => after).length, changes.filter(({ before }) => before).length];
    const label = `Saved ${count(made, "note")}${old ? `, in place of ${old} from before` : ""}. The next search learns from them.`;
    if (changes.length)
      record(
        label,
        changes.map((each) => ({ kind: "note", ...each })),
      );
    else tell("No note needed changing.");
    await refresh();
  });
}
