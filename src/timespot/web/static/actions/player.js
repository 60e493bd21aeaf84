// Plays the open video in its own seconds, whether from the file itself or from converted pieces of it. While one
// element plays a piece, another loads the next, and then takes its place.
import { address, api, ofVideo } from "../core/api.js";
import { watchedVideo } from "../core/selectors.js";
import { clamp, rounded } from "../core/spans.js";
import { amend, follow, state } from "../core/store.js";
import { dismiss, fail, messageOf } from "./feedback.js";

const PIECE = 20; // seconds converted at a time
const SHORTEST_PIECE = 1; // a shorter end joins the piece before
const NEARLY = 0.05;
const LAG = 0.3; // seconds by which the store's time may be behind that of an element which has been paused
const CONVERTING = "Converting a preview…";

/** What an element holds: a stretch of a video. @typedef {Span & { video: Video, direct: boolean, ready: boolean }} Source */

const newElement = () => Object.assign(document.createElement("video"), { playsInline: true });
let [screen, spare] = [newElement(), newElement()];
/** @type {Source | null} */
let source = null;
/** The spare's. @type {Source | null} */
let ahead = null;
/** @type {{ at: number, next?: () => void } | null} */
let stop = null;
let loading = 0;
/** By content. @type {Map<string, boolean>} */
const playsDirectly = new Map();

/** @param {Element} holder */
export const mountScreen = (holder) => holder.append(screen);

/** @param {Video} video */
export async function isPlayable(video) {
  if (!playsDirectly.has(video.content)) {
    playsDirectly.set(video.content, (await api("GET videos/{video}", ofVideo(video))).playable);
  }
  return Boolean(playsDirectly.get(video.content));
}

/** The file itself, or that stretch of it converted. @param {Video} video @param {Span} span @param {boolean} direct */
export const playableAddress = (video, { start, end }, direct) =>
  direct
    ? address("GET videos/{video}/media", ofVideo(video))
    : address("GET videos/{video}/preview", { ...ofVideo(video), start, end });

/** @param {number} time @param {number} duration @returns {Span} */
function pieceAt(time, duration) {
  const start = Math.floor(clamp(time, 0, Math.max(0, duration - SHORTEST_PIECE)) / PIECE) * PIECE;
  return { start, end: duration - start < PIECE + SHORTEST_PIECE ? duration : start + PIECE };
}

/** @param {HTMLVideoElement} element */
function clear(element) {
  for (const name of ["src", "poster", "preload"]) element.removeAttribute(name);
  element.load();
}

function unload() {
  loading++;
  source = ahead = null;
  for (const element of [screen, spare]) clear(element);
  dismiss("player");
  amend("playback", { message: "" });
}

/** @param {string} message */
function giveUp(message) {
  unload();
  pause();
  fail("player", message, () => play());
}

/** Have the screen show what the store says. One that has ended would play from its own start. */
async function load(slack = 0) {
  const video = watchedVideo();
  if (!video?.there) return unload();
  const holds = (/** @type {Source | null} */ held) =>
    held?.video.content === video.content &&
    (held.direct || pieceAt(state.playback.time, video.duration).start === held.start);
  if (source && holds(source)) {
    const time = state.playback.time - source.start;
    if (source.ready && (screen.ended || Math.abs(screen.currentTime - time) > slack)) screen.currentTime = time;
    return;
  }
  if (holds(ahead) && !spare.error) return swap();
  unload();
  const turn = loading;
  amend("playback", { message: "Loading…" });
  try {
    const direct = await isPlayable(video);
    if (turn !== loading) return;
    const span = direct ? { start: 0, end: video.duration } : pieceAt(state.playback.time, video.duration);
    source = { ...span, video, direct, ready: false };
    screen.src = playableAddress(video, span, direct);
    if (direct) return;
    screen.poster = address("GET videos/{video}/thumbnail", { ...ofVideo(video), time: rounded(state.playback.time) });
    amend("playback", { message: CONVERTING });
  } catch (error) {
    if (turn === loading) giveUp(messageOf(error));
  }
}

function swap() {
  screen.replaceWith(spare);
  [screen, spare, source, ahead] = [spare, screen, ahead, null];
  clear(spare);
  if (screen.readyState) onLoaded();
  else amend("playback", { message: CONVERTING });
}

/** Set the screen going, and have the piece that follows converted and loaded in good time. */
function run() {
  if (!source?.ready) return;
  screen.play().catch((error) => error.name === "NotAllowedError" && pause());
  const { video, end, direct } = source;
  if (direct || ahead || end >= Math.min(video.duration, stop?.at ?? Infinity)) return;
  ahead = { ...pieceAt(end, video.duration), video, direct, ready: false };
  Object.assign(spare, { preload: "auto", src: playableAddress(video, ahead, direct) });
}

/** @param {number} time */
export function seek(time) {
  stop = null;
  amend("playback", { time: clamp(time, 0, watchedVideo()?.duration ?? 0), through: false });
  load();
}

/** Play on, or play a stretch and then call `next`. @param {Span} [span] @param {() => void} [next] */
export function play(span, next) {
  const video = watchedVideo();
  if (!video?.there) return pause();
  if (span) seek(span.start);
  else if (state.playback.time >= video.duration - NEARLY) seek(0);
  else load(LAG);
  if (span) stop = { at: span.end, next };
  amend("playback", { playing: true });
  run();
}

export function pause() {
  amend("playback", { playing: false });
  screen.pause();
}

export const toggle = () => (state.playback.playing ? pause() : play());

export const toggleSound = () => amend("playback", { muted: !state.playback.muted });

/** Of the page, and not of the element, whose own controls know only the piece that it holds. */
export const toggleFullScreen = () =>
  document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen?.();

/** @param {number} time */
function finish(time) {
  const next = stop?.next;
  stop = null;
  pause();
  amend("playback", { time, through: false });
  next?.();
}

function tick() {
  if (!source?.ready || screen.seeking || screen.paused) return;
  const time = Math.min(source.start + screen.currentTime, source.end);
  if (stop && time >= stop.at) finish(stop.at);
  else amend("playback", { time });
}

let frame = 0;
/** `timeupdate` alone comes too seldom to stop on the frame. */
function tickEachFrame() {
  cancelAnimationFrame(frame);
  tick();
  if (!screen.paused) frame = requestAnimationFrame(tickEachFrame);
}

function onLoaded() {
  if (!source || source.ready) return;
  source.ready = true;
  if (state.playback.time > source.start) screen.currentTime = state.playback.time - source.start;
  amend("playback", { message: "" });
  if (state.playback.playing) run();
}

function onEnded() {
  if (!source?.ready || !state.playback.playing) return;
  const last = Math.min(source.video.duration, stop?.at ?? Infinity);
  if (last <= source.end + NEARLY) return finish(last);
  amend("playback", { time: source.end });
  load();
}

async function onError() {
  if (!source) return;
  const [{ video, direct }, turn] = [source, loading];
  const refusal = await api("GET videos/{video}", ofVideo(video)).then(() => "", messageOf);
  if (turn !== loading) return;
  if (refusal || !direct) return giveUp(refusal || "This part cannot be played. You can still download the clip.");
  playsDirectly.set(video.content, false);
  unload();
  load();
}

export function followPlayback() {
  follow(
    () => [state.offline],
    () => !state.offline && state.problems.player && load(),
  );
  const onToggled = () => source?.ready && !screen.ended && amend("playback", { playing: !screen.paused }); // by a media key
  const listeners = {
    loadedmetadata: onLoaded,
    ended: onEnded,
    error: onError,
    timeupdate: tick,
    playing: tickEachFrame,
    click: toggle,
    play: onToggled,
    pause: onToggled,
  };
  for (const element of [screen, spare]) {
    for (const [type, listener] of Object.entries(listeners)) {
      element.addEventListener(type, () => element === screen && listener());
    }
    follow(
      () => [state.playback.muted],
      () => Object.assign(element, { muted: state.playback.muted }),
    );
  }
  follow(
    () => [state.watching?.content, watchedVideo()?.there],
    () => {
      if (!watchedVideo()?.there) pause();
      load();
    },
  );
}
