// Plays the open video in its own seconds, whether from the file itself or from converted pieces of it.
import { address, api, mediaAddress } from "../core/api.js";
import { watchedVideo } from "../core/selectors.js";
import { clamp, rounded } from "../core/spans.js";
import { amend, follow, state } from "../core/store.js";
import { dismiss, fail, messageOf } from "./feedback.js";

const PIECE = 20; // seconds converted at a time
const SHORTEST_PIECE = 1; // a shorter end joins the piece before
const NEARLY = 0.05;

export const screen = Object.assign(document.createElement("video"), { playsInline: true });

/** What the element holds: a stretch of a video. @type {(Span & { video: Video, direct: boolean, ready: boolean }) | null} */
let source = null;
/** @type {{ at: number, next?: () => void } | null} */
let stop = null;
let loading = 0;
/** By content. @type {Map<string, boolean>} */
const playsDirectly = new Map();

/** @param {Video} video */
export async function isPlayable({ id, content }) {
  if (!playsDirectly.has(content)) {
    /** @type {Schemas["Media"]} */
    const details = await api("GET", address(`videos/${id}`));
    playsDirectly.set(content, details.playable);
  }
  return Boolean(playsDirectly.get(content));
}

/** @param {number} time @param {number} duration @returns {Span} */
function pieceAt(time, duration) {
  const start = Math.floor(clamp(time, 0, Math.max(0, duration - SHORTEST_PIECE)) / PIECE) * PIECE;
  return { start, end: duration - start < PIECE + SHORTEST_PIECE ? duration : start + PIECE };
}

function unload() {
  loading++;
  source = null;
  for (const name of ["src", "poster"]) screen.removeAttribute(name);
  screen.load();
  dismiss("player");
  amend("playback", { message: "" });
}

/** @param {string} message */
function giveUp(message) {
  unload();
  pause();
  fail("player", message, () => play());
}

/** Have the element show what the store says. */
async function load() {
  const video = watchedVideo();
  if (!video?.there) return unload();
  const held = source?.video.content === video.content ? source : null;
  if (held && (held.direct || pieceAt(state.playback.time, video.duration).start === held.start)) {
    if (held.ready) screen.currentTime = state.playback.time - held.start;
    return;
  }
  unload();
  const turn = loading;
  amend("playback", { message: "Loading…" });
  try {
    const direct = await isPlayable(video);
    if (turn !== loading) return;
    const span = direct ? { start: 0, end: video.duration } : pieceAt(state.playback.time, video.duration);
    source = { ...span, video, direct, ready: false };
    screen.src = direct ? mediaAddress(video, "media") : mediaAddress(video, "preview", { ...span });
    if (direct) return;
    screen.poster = mediaAddress(video, "thumbnail", { time: rounded(state.playback.time) });
    amend("playback", { message: "Converting a preview…" });
  } catch (error) {
    if (turn === loading) giveUp(messageOf(error));
  }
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
  else if (!source) load();
  if (span) stop = { at: span.end, next };
  amend("playback", { playing: true });
  if (source?.ready) screen.play().catch(() => screen.paused && source?.ready && pause());
}

export function pause() {
  amend("playback", { playing: false });
  screen.pause();
}

export const toggle = () => (state.playback.playing ? pause() : play());

export const toggleSound = () => amend("playback", { muted: !state.playback.muted });

export const toggleFullScreen = () =>
  document.fullscreenElement ? document.exitFullscreen() : screen.requestFullscreen?.();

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
  if (!source) return;
  const { video, start, end, direct } = source;
  source.ready = true;
  screen.currentTime = state.playback.time - start;
  amend("playback", { message: "" });
  if (state.playback.playing) screen.play().catch(() => screen.paused && source?.ready && pause());
  if (!direct && end < Math.min(video.duration, stop?.at ?? Infinity)) {
    const following = mediaAddress(video, "preview", { ...pieceAt(end, video.duration) });
    fetch(following, { headers: { Range: "bytes=0-0" } }).catch(() => {}); // has it converted in good time
  }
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
  const refusal = await api("GET", address(`videos/${video.id}`)).then(() => "", messageOf);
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
  screen.onloadedmetadata = onLoaded;
  screen.onended = onEnded;
  screen.onerror = onError;
  screen.ontimeupdate = tick;
  screen.onplaying = tickEachFrame;
  screen.onclick = () => screen.controls || toggle();
  screen.onplay = screen.onpause = () => {
    if (source?.ready && !screen.ended) amend("playback", { playing: !screen.paused }); // by the browser's own controls
  };
  screen.onfullscreenchange = () => {
    screen.controls = document.fullscreenElement === screen;
  };
  follow(
    () => [state.playback.muted],
    () => Object.assign(screen, { muted: state.playback.muted }),
  );
  follow(
    () => [state.watching?.content, watchedVideo()?.there],
    () => {
      if (!watchedVideo()?.there) pause();
      load();
    },
  );
}
