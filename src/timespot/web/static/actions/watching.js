// Opening videos and moments, moving the view, and correcting the selection.
import { api } from "../core/api.js";
import { chapters, hasChapters } from "../core/days.js";
import { afterRender } from "../core/dom.js";
import {
  currentCollection,
  isAsking,
  isWatched,
  settledSelection,
  shownResults,
  steps,
  videoOf,
  watchedSentence,
  watchedVideo,
  work,
} from "../core/selectors.js";
import { around, isFar, isSameSpan, overlap, rounded, SHORTEST, withSide } from "../core/spans.js";
import { amend, follow, state, update } from "../core/store.js";
import { newestOnly } from "./feedback.js";
import { record } from "./history.js";
import { correct } from "./keeping.js";
import { retimeDraft } from "./noting.js";
import { showOutline } from "./outlining.js";
import { pause, play, seek } from "./player.js";
import { setStepSpan, watchStep } from "./steps.js";

const USUAL_LENGTH = 5; // seconds, of a selection of which only one side has been given
const LEAST_VIEW = 40;

const duration = () => watchedVideo()?.duration ?? 1;

/** @param {string} content @param {Moment | null} moment @param {Span | null} middle What the timeline shows. */
function show(content, moment, middle = moment) {
  const whole = videoOf(content)?.duration ?? moment?.end ?? 1;
  const { start, end } = middle ?? { start: 0, end: whole };
  const view = around((start + end) / 2, Math.max(LEAST_VIEW, 4 * (end - start)), whole);
  update({ watching: { content, moment, step: null, asked: state.search.q, view }, dragged: null });
  afterRender(() => document.getElementById("screen")?.scrollIntoView({ block: "nearest" }));
}

/** @param {string} content */
export function openVideo(content, time = 0) {
  show(content, null);
  seek(time);
  play();
}

/** With no query, its chapters show beside it. @param {Video} video */
export function openFromLibrary(video) {
  openVideo(video.content);
  if (!isAsking(state.search) && hasChapters(video)) showOutline(video.content);
}

/** Of the list that is chosen for that video. A skipped one is looked for after the one before it.
 * @param {string} content @param {string} id */
export function openStep(content, id) {
  show(content, null);
  const index = steps().findIndex((step) => step.id === id);
  const span = steps()[index]?.span;
  afterRender(() => document.querySelectorAll("#steps .row")[index]?.scrollIntoView({ block: "nearest" }));
  show(content, null, span);
  if (span) return watchStep(index);
  pause();
  seek(steps().findLast(({ span }, n) => span && n < index)?.span?.end ?? 0);
}

/** @param {Moment} moment @param {() => void} [next] */
export function openMoment(moment, next) {
  show(moment.content, moment);
  seek(moment.start);
  play(moment, next);
}

export function close() {
  pause();
  update({ watching: null });
}

export const replay = () => play(settledSelection() ?? undefined);

/** The next or the previous moment in the list on show. @param {1 | -1} direction */
export function openNeighbour(direction) {
  const panel = state.panel === "kept" || state.panel === "outline" ? state.panel : "results";
  const shown = panel === "outline" ? chapters() : shownResults();
  const moments = panel === "kept" ? (currentCollection()?.moments ?? []) : shown.map(({ moment }) => moment);
  const moment = moments[Math.max(0, moments.findIndex(isWatched) + direction)];
  if (!moment) return;
  update({ panel });
  afterRender(() => document.querySelector("#panel [aria-current=true]")?.scrollIntoView({ block: "nearest" }));
  openMoment(moment);
}

/** Play the collection from that moment on, as it then is, passing over missing files. @param {number} from */
export function playThrough(from = 0) {
  const moment = currentCollection()
    ?.moments.slice(from)
    .find(({ content }) => videoOf(content)?.there);
  if (!moment) return;
  openMoment(moment, () => {
    const place = currentCollection()?.moments.findIndex(({ id }) => id === moment.id) ?? -1;
    playThrough(place < 0 ? from : place + 1);
  });
  amend("playback", { through: true });
}

/** @param {number} time */
export function lookAt(time, zoom = 1) {
  const view = state.watching?.view;
  if (view) amend("watching", { view: around(time, (view.end - view.start) * zoom, duration()) });
}

/** @param {number} factor */
export const zoom = (factor) => lookAt(state.playback.time, factor);

/** Change what is selected, and nothing that is stored. @param {Moment | null} moment */
function reselect(moment) {
  if (!state.watching) return;
  const after = { ...state.watching, moment, step: null, asked: state.search.q };
  record("Changed the selection.", [{ kind: "selection", before: state.watching, after }], "select");
  update({ watching: after });
  if (moment) retimeDraft(moment);
}

/** A selection that no search gave. It lasts until another is made, unless it is kept. @param {Span} span */
function select(span, text = "") {
  const video = watchedVideo();
  if (video) reselect({ content: video.content, video: video.path, ...span, text });
}

export const deselect = () => settledSelection() && reselect(null);

/** The selection, if it is a result, a kept moment or a step, which a change of bounds would correct. */
function storedSelection() {
  const moment = settledSelection();
  return moment?.id || moment?.origin || state.watching?.step !== null ? moment : null;
}

/** Correct whatever is selected, where it is stored. @param {Span} span */
export function setBounds({ start, end }) {
  const [moment, stored, step] = [settledSelection(), storedSelection(), state.watching?.step ?? null];
  update({ dragged: null });
  if (moment && isSameSpan(moment, { start, end })) return;
  if (!stored) return select({ start, end }, state.watching?.asked === state.search.q ? moment?.text : "");
  retimeDraft({ start, end });
  if (step === null) correct(stored, { start, end });
  else setStepSpan(step, { start, end });
}

/** Beyond its other side, or far from something stored, this begins another selection. @param {keyof Span} side */
export function setSideHere(side) {
  const [{ time }, moment, stored] = [state.playback, settledSelection(), storedSelection()];
  if (moment && !(stored && isFar(stored, time)) && (side === "start" ? time < moment.end : time > moment.start)) {
    return setBounds(withSide(moment, side, time, duration()));
  }
  const [start, end] = side === "start" ? [time, time + USUAL_LENGTH] : [time - USUAL_LENGTH, time];
  select(
    withSide({ start: Math.max(0, rounded(start)), end: Math.min(duration(), rounded(end)) }, side, time, duration()),
  );
}

/** Words that touch a result correct it. Others make a selection of their own. @param {Span} words @param {string} text */
export function selectWords(words, text) {
  const span = { start: words.start, end: Math.min(duration(), Math.max(words.end, words.start + SHORTEST)) };
  const stored = storedSelection();
  if (stored && overlap(stored, span)) setBounds(span);
  else select(span, text.slice(0, 200));
  amend("watching", {
    view: around((span.start + span.end) / 2, Math.max(LEAST_VIEW, 2 * (span.end - span.start)), duration()),
  });
  pause();
  seek(span.start);
}

const [loadCurve, loadTranscript] = [newestOnly("curve"), newestOnly("transcript")];

/** The old one stays meanwhile, if it is of the same video and words. @param {AbortSignal} signal */
async function fetchCurve(signal) {
  const [video, q] = [watchedVideo(), watchedSentence()];
  const about = `${video?.content} ${q}`;
  if (state.curve?.about !== about) update({ curve: null });
  if (!q || !video?.searchable || !video.there || state.offline) return;
  const curve = await api(
    "GET videos/{video}/curve",
    { video: video.id, q, model: state.search.model },
    undefined,
    signal,
  );
  update({ curve: { ...curve, about } });
}

/** @param {AbortSignal} signal */
async function fetchTranscript(signal) {
  const video = watchedVideo();
  if (!video || (state.transcript?.content === video.content && state.transcript.heard)) return;
  const transcript = await api("GET videos/{video}/transcript", { video: video.id }, undefined, signal);
  update({ transcript: { ...transcript, content: video.content } });
}

export function followWatching() {
  const video = () => [state.watching?.content, watchedVideo()?.state, watchedVideo()?.searchable, state.offline];
  const heardSoFar = () => state.status?.indexing.passes.find(({ name }) => name === "speech")?.videos_done;
  follow(
    () => [...video(), watchedSentence(), state.search.model, work().notes.length],
    () => loadCurve(fetchCurve),
  );
  follow(
    () => [...video(), heardSoFar()],
    () => loadTranscript(fetchTranscript),
  );
  follow(
    () => [state.playback.time],
    () => {
      const [view, { time }] = [state.watching?.view, state.playback];
      if (view && (time < view.start - 0.01 || time > view.end + 0.01)) lookAt(time);
    },
  );
}
