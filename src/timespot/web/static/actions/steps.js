// The library's lists of steps, on the open video: writing and placing one, correcting it, and making notes of it.
import { api } from "../core/api.js";
import { newId } from "../core/edits.js";
import { count, tidied } from "../core/format.js";
import { listLike, runsOf, steps as shownSteps, stepList, watchedVideo, work } from "../core/selectors.js";
import { clamp, overlap, rounded, SHORTEST, withSide } from "../core/spans.js";
import { amend, state, update } from "../core/store.js";
import { attempt, dismiss, tell } from "./feedback.js";
import { record } from "./history.js";
import { followed, hasJudge } from "./judging.js";
import { play } from "./player.js";
import { allSaved, change } from "./saving.js";
import { refresh } from "./sync.js";

const TOUCHING = 0.05; // seconds between two steps that share a boundary
const NEW_STEP = 5;

const here = () => state.watching?.content ?? "";

/** A list is written beside a video, whose content is then its `key`, or under Runs. @returns {Pasted} */
export const pasted = (key = here()) => state.pasted[key] ?? { name: "", text: "", seen: null };

/** @param {Partial<Pasted>} change */
export const changePasted = (change, key = here()) => amend("pasted", { [key]: { ...pasted(key), ...change } });

export function stopPasting(key = here()) {
  dismiss("steps");
  amend("pasted", { [key]: null });
}

/** @param {StepList | null} list */
const textOf = (list) => list?.steps.map(({ text }) => text).join("\n") ?? "";

/** @param {StepList | null} seen Null for a new one. */
export const editList = (seen, key = here()) =>
  changePasted({ name: seen?.name ?? "", text: textOf(seen), seen: seen && { ...seen, placements: [] } }, key);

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
  if (pasted().seen?.id === list.id) stopPasting();
  const before = work().lists.find(({ id }) => id === list.id);
  if (before) change(`Deleted “${before.name}”.`, [{ kind: "list", before, after: null }]);
}

/** @param {Video} video */
export const canTakeSteps = ({ state: stage, searchable, only_words }) =>
  searchable && !only_words && (stage === "ready" || stage === "missing");

/** @type {Promise<unknown>} */
let placing = Promise.resolve();

/** At once without the judge, and then with it. Each waits for the last, so that an old one never replaces a newer.
 * @param {StepList} list @param {Video[]} videos */
export function place(list, videos) {
  const isRun = (/** @type {StepList} */ of, /** @type {Video} */ { content }) =>
    of.placements.some((each) => each.content === content && Object.keys(each.steps ?? {}).length);
  /** @param {string} job */
  const send = async (job) => {
    await allSaved().then(refresh);
    for (const judge of hasJudge() ? [false, true] : [false]) {
      const now = work().lists.find(({ id }) => id === list.id);
      const left = videos.filter((video) => now && (isRun(now, video) || !isRun(list, video))); // not taken out meanwhile
      if (!left.length) return;
      const wanted = { videos: [...new Set(left.map(({ id }) => id))], model: state.search.model, in_order: false };
      const warnings = await api("POST steps/{step_list}/runs", { step_list: list.id, job, judge }, wanted);
      if (warnings.length) tell(warnings.join(" "), { lasting: true });
      await refresh();
    }
  };
  const turn = placing.then(() => followed("placing", send));
  placing = turn.catch(() => {});
  return turn;
}

/** And again in its other runs, if they lack some of its steps. @param {Video} video @param {StepList} list */
async function placeHere(video, list) {
  const lacking = runsOf(list).filter((run) => canTakeSteps(run.video) && run.steps.some(({ placed }) => !placed));
  if (here() === video.content) amend("watching", { view: { start: 0, end: video.duration } });
  await place(list, [video, ...lacking.map((run) => run.video)]);
}

/** @param {Video} video @param {StepList} list */
export const placeList = (video, list) => attempt("steps", () => placeHere(video, list));

/** Save what is written, and give that list, unless another window came first. One that the library has is not made twice.
 * @param {string} key @param {Video} video A new list is named after it, by default. */
export async function savePasted(key, video) {
  const { name: typed, text, seen } = pasted(key);
  const { steps, warnings } =
    seen && text === textOf(seen)
      ? { steps: seen.steps, warnings: [] }
      : await api("POST steps/read", {}, { text, earlier: seen?.steps ?? [] });
  await refresh();
  const name = tidied(typed) || (seen?.name ?? defaultName(video));
  const twin = seen
    ? seen.name === name && listLike(steps)(seen) && seen
    : work().lists.findLast((each) => listLike(steps)(each) && [each.name, ""].includes(tidied(typed)));
  const list = twin || { id: seen?.id ?? newId(), name, steps, placements: [] };
  if (!twin) change(`Saved “${name}”.`, [{ kind: "list", before: seen, after: list }]);
  if (key === video?.content) amend("chosen", { [key]: list.id });
  amend("pasted", { [key]: null });
  if (warnings.length) tell(warnings.join(" "), { lasting: true });
  await allSaved();
  const isLate = state.conflicts.some(({ edit }) => edit.after && "id" in edit.after && edit.after.id === list.id);
  return isLate ? undefined : work().lists.find(({ id }) => id === list.id);
}

/** @param {Video} video */
export function placePasted(video) {
  return attempt("steps", async () => {
    const list = await savePasted(video.content, video);
    if (list) await placeHere(video, list);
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
    changed.map(({ id, span }) => [id, { start: null, end: null, ...span, match: true, corrected: true, score: 1 }]),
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

/** Mark a step as skipped; or start a skipped one at the playhead, where any other gives way. @param {number} index */
export function toggleSkipped(index) {
  const [steps, video] = [shownSteps(), watchedVideo()];
  if (!video) return;
  if (steps[index].span) {
    return commitSteps("Marked the step as skipped.", steps, steps.with(index, { ...steps[index], span: null }));
  }
  const start = rounded(clamp(state.playback.time, 0, video.duration - SHORTEST));
  const next = neighbour(steps, start - SHORTEST, "end")?.span;
  const room = !next ? video.duration : next.start >= start + SHORTEST ? next.start : (start + next.end) / 2;
  const span = { start, end: rounded(Math.min(room, start + NEW_STEP)) };
  if (span.end - start < SHORTEST / 2) return tell("There is no room for it here.");
  const placed = steps.map((step, n) => {
    if (n === index) return { ...step, span };
    if (!step.span || !overlap(step.span, span)) return step;
    return { ...step, span: step.span === next ? { ...step.span, start: span.end } : { ...step.span, end: start } };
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
