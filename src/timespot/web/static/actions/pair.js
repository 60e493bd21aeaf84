// Two runs side by side, which play the same step from its start together.
import { afterRender } from "../core/dom.js";
import { pairedRuns } from "../core/selectors.js";
import { amend, follow, state, update } from "../core/store.js";
import { newestOnly } from "./feedback.js";
import { isPlayable, playableAddress } from "./player.js";
import { close } from "./watching.js";

const LONGEST_PREVIEW = 119; // seconds, of a file that has to be converted

export const screens = [0, 1].map(() =>
  Object.assign(document.createElement("video"), { muted: true, playsInline: true, ariaHidden: "true" }),
);
/** Each screen's step, in its own seconds. @type {(Span | null)[]} */
const spans = [null, null];
const load = newestOnly("pair");

/** @param {string} list @param {string[]} contents @param {string} step */
export function showPair(list, contents, step) {
  close();
  update({ pair: { list, contents, step, playing: true } });
  afterRender(() => document.getElementById("pair")?.scrollIntoView({ block: "nearest" }));
  load(cueBoth);
}

/** @param {number} side */
const isOver = (side) => screens[side].ended || screens[side].currentTime >= (spans[side]?.end ?? 0);

/** @param {HTMLVideoElement} screen @param {string} type @param {AbortSignal} signal */
const awaited = (screen, type, signal) =>
  new Promise((resolve, reject) => {
    screen.addEventListener(type, resolve, { signal, once: true });
    screen.addEventListener("error", () => reject(new Error("This step cannot be played here.")), { signal });
  });

/** Bring a screen to its step's first frame. @param {number} side @param {AbortSignal} signal */
async function cue(side, signal) {
  const [screen, run] = [screens[side], pairedRuns().at(side)];
  const span = run?.steps.find(({ id }) => id === state.pair?.step)?.span;
  spans[side] = null;
  screen.pause();
  const direct = run?.video.there && span && (await isPlayable(run.video));
  if (signal.aborted) return;
  if (!run?.video.there || !span) {
    screen.removeAttribute("src");
    return screen.load();
  }
  const part = { start: span.start, end: Math.min(span.end, span.start + LONGEST_PREVIEW) };
  const source = playableAddress(run.video, part, Boolean(direct));
  if (screen.getAttribute("src") !== source || screen.error) screen.src = source;
  if (!screen.readyState) await awaited(screen, "loadedmetadata", signal);
  spans[side] = direct ? span : { start: 0, end: part.end - part.start };
  screen.currentTime = spans[side].start;
  await awaited(screen, "seeked", signal);
}

/** @param {AbortSignal} signal */
async function cueBoth(signal) {
  await Promise.all([cue(0, signal), cue(1, signal)]);
  if (!signal.aborted) drive();
}

let frame = 0;
/** The shorter waits on its last frame for the longer. */
function drive() {
  cancelAnimationFrame(frame);
  for (const [side, screen] of screens.entries()) {
    if (!state.pair?.playing || isOver(side)) screen.pause();
    else if (screen.paused) screen.play().catch(() => {});
    const { start = 0, end = 1 } = spans[side] ?? {};
    screen.parentElement?.style.setProperty("--played", String((screen.currentTime - start) / (end - start)));
  }
  if (state.pair?.playing && isOver(0) && isOver(1)) amend("pair", { playing: false });
  else if (state.pair?.playing) frame = requestAnimationFrame(drive);
}

export function togglePair() {
  if (!state.pair) return;
  const { list, contents, step, playing } = state.pair;
  if (!playing && isOver(0) && isOver(1)) return showPair(list, contents, step);
  amend("pair", { playing: !playing });
  if (!state.busy.pair) drive();
}

export function followPair() {
  follow(
    () => [Boolean(state.pair && (state.watching || pairedRuns().length < 2)), state.pair === null],
    () => {
      if (state.watching || pairedRuns().length < 2) update({ pair: null });
      if (!state.pair) load(cueBoth);
    },
  );
}
