// The player, with the selection's tools, a new note, and the transcript or steps beside it.
import { downloadClip } from "../actions/exporting.js";
import { forgetVideo } from "../actions/footage.js";
import { isInCurrent, keepSelection } from "../actions/keeping.js";
import { accept, cancelDraft, changeDraft, draft, notedSpan, saveDraft, typeNote } from "../actions/noting.js";
import { showOutline } from "../actions/outlining.js";
import { mountScreen, toggle, toggleFullScreen, toggleSound } from "../actions/player.js";
import { pointAt, refine } from "../actions/searching.js";
import { close, deselect, openVideo, replay, setSideHere, zoom } from "../actions/watching.js";
import { hasChapters } from "../core/days.js";
import { focusSoon, h } from "../core/dom.js";
import { clock, dayAndTime, fileName, length, times } from "../core/format.js";
import { selection, watchedSentence, watchedVideo } from "../core/selectors.js";
import { state, update } from "../core/store.js";
import { button, form, icon, keepButton, problem, REPEATS, signButton, tabs, textField } from "./parts.js";
import { stepsSide } from "./steps.js";
import { timeline } from "./timeline.js";
import { transcriptSide } from "./transcript.js";

const KEYS = [
  ["/", "search"],
  ["J K", "next, previous"],
  ["Space", "play"],
  ["← →", "seek"],
  ["+ -", "zoom"],
  ["I O", "set start, end"],
  ["Esc", "deselect"],
  ["S", "keep"],
  ["A", "this is it"],
  ["N", "note"],
  ["R", "replay"],
  ["M", "mute"],
  ["F", "full screen"],
  ["U", "undo"],
  ["Shift U", "redo"],
];

/** @param {Video | null} video */
function whyNotPlayed(video) {
  if (!video) return "This video is no longer in the library.";
  if (video.state === "missing")
    return `${video.path} is missing. Connect its drive, or add the folder where it is now.`;
  return video.there ? "" : `${video.path} has been replaced by another video. Put this one back to watch it.`;
}

/** @param {Video | null} video */
function titleRow(video) {
  const leave = () => {
    focusSoon("#panel [aria-current=true] .open", "#panel .open[aria-current=true]", "#panel");
    close();
    queueMicrotask(() => document.activeElement?.scrollIntoView({ block: "nearest" }));
  };
  return h(
    "div",
    { class: "row title" },
    h("h2", { id: "playing", title: video?.path }, video?.label ?? fileName(state.watching?.moment?.video ?? "Video")),
    h("small", { class: "grow name" }, video?.recorded && dayAndTime(video.recorded)),
    signButton("×", "Close the player", leave),
  );
}

/** @param {Video} video */
function footRow(video) {
  const searchHere = () => {
    refine({ video: video.id, folder: null });
    if (!state.search.q) focusSoon("#query");
  };
  const successor = !video.there && state.library.videos.find(({ path, there }) => there && path === video.path);
  const keys = KEYS.map(([key, what]) => h("li", {}, h("kbd", {}, key), ` ${what}`));
  return h(
    "div",
    { class: "row last" },
    h("details", { id: "keys", class: "grow" }, h("summary", {}, "Keys"), h("ul", {}, keys)),
    successor && button("Watch the new one", () => openVideo(successor.content)),
    hasChapters(video) && button("Chapters", () => showOutline(video.content), { class: "quiet" }),
    video.searchable && button("Search this video", searchHere, { class: "quiet" }),
    state.status?.local && button("Remove from the library", () => forgetVideo(video), { class: "quiet" }),
  );
}

/** @param {Video} video */
function transport(video) {
  const { playing, muted, time } = state.playback;
  return h(
    "div",
    { class: "row" },
    button(playing ? "Pause" : "Play", toggle, { id: "play", title: "Space" }),
    h(
      "span",
      { id: "clock", class: "grow times" },
      `${clock(playing ? Math.floor(time) : time)} / ${clock(video.duration)}`,
    ),
    signButton("−", "Zoom out", () => zoom(2), REPEATS),
    signButton("+", "Zoom in", () => zoom(0.5), REPEATS),
    signButton(icon(muted ? "muted" : "sound"), "Mute", toggleSound, { "aria-pressed": muted }),
    signButton(icon("fullScreen"), "Full screen", toggleFullScreen),
  );
}

/** @param {Video} video */
function selectionTools(video) {
  const [moment, sentence] = [selection(), watchedSentence()];
  const isKept = Boolean(moment && isInCurrent(moment));
  return [
    h(
      "div",
      { class: "row" },
      button("Start here", () => setSideHere("start"), { title: "I" }),
      button("End here", () => setSideHere("end"), { title: "O" }),
      moment && signButton(icon("replay"), "Replay", replay),
      h(
        "span",
        { id: "bounds", class: "grow times" },
        moment ? `${times(moment)} · ${length(moment)}` : "Nothing selected",
      ),
      moment && button("Deselect", deselect, { class: "quiet", title: "Esc" }),
    ),
    moment &&
      h(
        "div",
        { class: "row" },
        keepButton(isKept, keepSelection),
        !video.only_words && [
          button("This is it", accept, {
            id: "accept",
            title: sentence ? `Note “${sentence}” with these bounds (A)` : "Write a note with these bounds (A)",
          }),
          button("More like this", () => pointAt("like", moment)),
        ],
        h("span", { class: "grow" }),
        button(state.busy.clip ? "Cutting…" : "Download clip", downloadClip, { id: "download", class: "primary" }),
      ),
  ];
}

/** A time with no words is not held for a later note. @param {FocusEvent} event */
function onLeaving({ relatedTarget }) {
  const isInside = relatedTarget instanceof Element && relatedTarget.closest("#note-form");
  if (!isInside && !draft().text && draft().time) changeDraft({ time: "", isTyped: false });
}

function noteForm() {
  const { text, time } = draft();
  const onkeydown = (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && cancelDraft();
  const span = notedSpan();
  return form(
    saveDraft,
    { id: "note-form", class: "row", onkeydown, mounted: (element) => element.addEventListener("focusout", onLeaving) },
    textField(time, (typed) => changeDraft({ time: typed, isTyped: Boolean(typed) }), {
      id: "note-time",
      class: "time",
      "aria-label": "Time of the new note",
      placeholder: times(span ?? { start: Math.floor(state.playback.time), end: null }),
    }),
    textField(text, typeNote, {
      id: "note-text",
      class: "grow",
      "aria-label": "New note",
      placeholder: span ? "Note what happens in the selection" : "Note what is happening now",
    }),
    h("button", {}, "Save note"),
  );
}

/** @param {Video} video */
function side(video) {
  /** @type {[State["side"], string][]} */
  const items = [
    ["transcript", "Transcript"],
    ["steps", "Steps"],
  ];
  const contents = state.side === "steps" ? stepsSide(video) : transcriptSide(video);
  return h(
    "div",
    { class: "side" },
    tabs("Beside the player", items, state.side, (name) => update({ side: name })),
    h("div", { key: state.side, role: "tabpanel", "aria-labelledby": `tab-${state.side}` }, contents),
  );
}

export function watch() {
  if (!state.watching) return null;
  const video = watchedVideo();
  const message = whyNotPlayed(video) || state.playback.message;
  return h(
    "section",
    { id: "watch", "aria-label": "Player" },
    titleRow(video),
    h(
      "div",
      { class: "stage" },
      h(
        "div",
        { id: "screen" },
        h("div", { mounted: mountScreen }),
        h("p", { role: "status" }, message),
        problem("player"),
      ),
      video?.there &&
        h(
          "div",
          { class: "controls" },
          transport(video),
          timeline(video),
          selectionTools(video),
          problem("accept"),
          problem("clip"),
          !video.only_words && noteForm(),
          problem("note"),
        ),
      video?.there && side(video),
    ),
    video && footRow(video),
  );
}
