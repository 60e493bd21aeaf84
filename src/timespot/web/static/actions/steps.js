// A list of steps on the open video: placing it, correcting it, and turning it into notes.
import { address, api, request } from "../core/api.js";
import { count } from "../core/format.js";
import { stepList, watchedVideo } from "../core/selectors.js";
import { clamp, overlap, rounded, SHORTEST, withSide } from "../core/spans.js";
import { amend, state } from "../core/store.js";
import { attempt, done, tell } from "./feedback.js";
import { play } from "./player.js";
import { refresh } from "./sync.js";

const TOUCHING = 0.05; // seconds between two steps that share a boundary
const NEW_STEP = 5;

/** @param {Partial<StepList>} change */
export function changeList(change, content = state.watching?.content ?? "") {
  amend("steps", { [content]: { ...stepList(content), ...change } });
}

export function placeSteps() {
  const video = watchedVideo();
  if (!video) return;
  return attempt("steps", async () => {
    const { text, placed: before } = stepList(video.content);
    /** @type {Schemas["PlacedSteps"]} */
    const { verdict, steps, warnings } = await api("POST", address(`videos/${video.id}/steps`), {
      text,
      model: state.search.model,
    });
    const placed = steps.map(({ text, start, end, match }) => ({
      text,
      span: start === null || end === null ? null : { start, end },
      sure: match,
    }));
    if (verdict !== "found") warnings.push(`The list ${verdict === "absent" ? "does" : "may"} not fit this video.`);
    changeList({ placed, warnings }, video.content);
    if (state.watching?.content === video.content)
      amend("watching", { step: null, view: { start: 0, end: video.duration } });
    done(`Placed ${count(placed.length, "step")}.`, () => changeList({ placed: before }, video.content));
  });
}

/** Record a change to the steps, so that it can be undone. @param {string} label @param {Step[] | null} placed */
export function commitSteps(label, placed, { before = stepList().placed, run = "" } = {}) {
  const content = state.watching?.content;
  changeList({ placed });
  done(label, () => changeList({ placed: before }, content), run);
}

/** The nearest step on that side that was done. @param {Step[]} steps @param {number} index @param {keyof Span} side */
function neighbour(steps, index, side) {
  const place =
    side === "end"
      ? steps.findIndex((s, n) => n > index && s.span)
      : steps.findLastIndex((s, n) => n < index && s.span);
  const span = steps[place]?.span;
  return span ? { place, span } : null;
}

/** Whether the next step starts where this one ends. @param {Step[]} steps @param {number} index */
export const leadsOn = (steps, index) =>
  (neighbour(steps, index, "end")?.span.start ?? Infinity) - (steps[index].span?.end ?? 0) < TOUCHING;

/** A neighbour that shares the boundary follows it, and one that is run into gives way.
 * @param {Step[]} steps @param {number} index @param {keyof Span} side @param {number} time */
export function withBoundary(steps, index, side, time) {
  const [old, other, duration] = [steps[index].span, neighbour(steps, index, side), watchedVideo()?.duration ?? time];
  if (!old) return steps;
  const facing = side === "end" ? "start" : "end";
  const reach = other ? withSide(other.span, facing, time, duration)[facing] : time;
  const span = withSide(old, side, reach, duration);
  const moved = steps.with(index, { ...steps[index], span, sure: true });
  if (!other) return moved;
  const gapOf = (/** @type {Span} */ own) => (other.span[facing] - own[side]) * (side === "end" ? 1 : -1);
  if (gapOf(old) >= TOUCHING && gapOf(span) >= 0) return moved;
  return moved.with(other.place, { ...steps[other.place], span: { ...other.span, [facing]: span[side] } });
}

/** @param {number} index @param {Span} span */
export function setStepSpan(index, span) {
  const [steps, old] = [stepList().placed, stepList().placed?.[index].span];
  if (!steps || !old) return;
  /** @type {(keyof Span)[]} */
  const sides = span.start > old.start ? ["end", "start"] : ["start", "end"];
  const placed = sides.reduce((all, side) => withBoundary(all, index, side, span[side]), steps);
  commitSteps("Corrected the step.", placed, { run: `step ${index}` });
}

/** Mark a step as skipped; or start a skipped one at the playhead, as far as the order allows. @param {number} index */
export function toggleSkipped(index) {
  const [steps, video] = [stepList().placed, watchedVideo()];
  if (!steps || !video) return;
  if (steps[index].span)
    return commitSteps("Marked the step as skipped.", steps.with(index, { ...steps[index], span: null }));
  const [before, after] = [neighbour(steps, index, "start"), neighbour(steps, index, "end")];
  const [earliest, latest] = [
    before ? before.span.start + SHORTEST : 0,
    after ? after.span.end - SHORTEST : video.duration,
  ];
  if (latest - earliest < SHORTEST) return tell("There is no room for it between its neighbours.");
  const start = rounded(clamp(state.playback.time, earliest, Math.max(earliest, latest - NEW_STEP)));
  const span = { start, end: rounded(Math.min(latest, start + NEW_STEP)) };
  const placed = steps.map((step, n) => {
    if (n === before?.place) return { ...step, span: { ...before.span, end: Math.min(before.span.end, span.start) } };
    if (n === after?.place) return { ...step, span: { ...after.span, start: Math.max(after.span.start, span.end) } };
    return n === index ? { ...step, span, sure: true } : step;
  });
  commitSteps("Placed the step. Drag its bounds to correct them.", placed);
  amend("watching", { step: index });
}

/** @param {number} index */
export function watchStep(index) {
  const span = stepList().placed?.[index].span;
  if (!span) return;
  amend("watching", { step: index });
  play(span);
}

/** @param {Step} step @param {Note} note */
const isNoteOf = ({ text, span }, note) =>
  span &&
  note.text === text &&
  Math.abs(note.start - span.start) < TOUCHING &&
  Math.abs((note.end ?? 0) - span.end) < TOUCHING;

/** What accepting would change. A note that was edited by hand is left alone, and so is one of other steps.
 * @param {Video} video */
function changesToNotes(video) {
  const { placed, notes: made } = stepList(video.content);
  const [steps, notes] = [placed ?? [], state.notes.filter((note) => note.video_id === video.id)];
  const isUntouched = (/** @type {Note} */ note) =>
    made.some(
      ({ id, text, start, end }) => id === note.id && text === note.text && start === note.start && end === note.end,
    );
  const isReplaced = (/** @type {Note} */ note) =>
    !steps.some((step) => isNoteOf(step, note)) &&
    steps.some(
      ({ text, span }) => text === note.text || (span && overlap(span, { start: note.start, end: note.end ?? 0 })),
    );
  const known = [...notes, ...made.filter(({ id }) => notes.some((note) => note.id === id))];
  const fresh = steps.filter((step) => step.span && !known.some((note) => isNoteOf(step, note)));
  return {
    drafts: fresh.map(({ text, span }) => ({ video_id: video.id, text, ...span })),
    outdated: notes.filter((note) => isUntouched(note) && isReplaced(note)),
  };
}

/** @param {Video} video */
export const isAccepted = (video) => Object.values(changesToNotes(video)).every((each) => !each.length);

/** Store some notes and delete others. @param {Video} video @param {object[]} drafts @param {Note[]} outdated */
async function exchange(video, drafts, outdated) {
  /** @type {Note[]} */
  const made = await api("POST", address("notes/new"), drafts);
  changeList({ notes: [...stepList(video.content).notes, ...made] }, video.content);
  const going = state.notes.filter((note) => outdated.some(({ id }) => id === note.id));
  for (const { id } of going) await request("DELETE", address(`notes/${id}`));
  await refresh();
  return made;
}

/** @param {Video} video */
export function acceptSteps(video) {
  return attempt("steps", async () => {
    const { drafts, outdated } = changesToNotes(video);
    const made = await exchange(video, drafts, outdated);
    const replaced = outdated.length ? `, in place of ${outdated.length} from before` : "";
    done(`Saved ${count(made.length, "note")}${replaced}. The next search learns from them.`, () =>
      exchange(video, outdated, made),
    );
  });
}
