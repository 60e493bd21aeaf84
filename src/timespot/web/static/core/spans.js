// Arithmetic on stretches of time.

/** The least length of a selection or a step. */
export const SHORTEST = 0.1;

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @param {number} time */
export const rounded = (time) => Math.round(time * 100) / 100;

/** Overlap over hull. @param {Span} first @param {Span} second */
export function overlap(first, second) {
  const shared = Math.min(first.end, second.end) - Math.max(first.start, second.start);
  return shared > 0 ? shared / (Math.max(first.end, second.end) - Math.min(first.start, second.start)) : 0;
}

const NEAR = 15; // seconds

/** Whether the playhead has left a selection so far behind that what is done there is not about it.
 * @param {Span} span @param {number} time */
export const isFar = ({ start, end }, time) => Math.max(start - time, time - end) > Math.max(NEAR, end - start);

/** @param {Span} first @param {Span} second */
export const isSameSpan = (first, second) => first.start === second.start && first.end === second.end;

/** One side moved as near to a time as the other side and the video allow.
 * @param {Span} span @param {keyof Span} side @param {number} time @param {number} duration @returns {Span} */
export function withSide({ start, end }, side, time, duration) {
  if (side === "start") return { start: Math.max(0, rounded(Math.min(time, end - SHORTEST))), end };
  return { start, end: Math.min(duration, rounded(Math.max(time, start + SHORTEST))) };
}

/** A stretch of that length around a time, inside the video.
 * @param {number} centre @param {number} wanted @param {number} duration @returns {Span} */
export function around(centre, wanted, duration) {
  const length = clamp(wanted, Math.min(2, duration), duration);
  const start = clamp(centre - length / 2, 0, duration - length);
  return { start, end: start + length };
}
