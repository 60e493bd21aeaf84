// What is said, beside the player. It follows playback; a click seeks, and selecting words sets the bounds.
import { downloadTranscript } from "../actions/exporting.js";
import { seek } from "../actions/player.js";
import { selectWords } from "../actions/watching.js";
import { h, memo } from "../core/dom.js";
import { clock } from "../core/format.js";
import { selection } from "../core/selectors.js";
import { state } from "../core/store.js";
import { button, problem } from "./parts.js";

const LEFT_ALONE = 4000; // milliseconds after the user has scrolled it
const EARLY = 0.02; // seconds; a seek lands a hair before the time asked for

let touchedAt = 0;

/** @param {Word[]} words */
function choose(words) {
  const span = { start: words[0][0], end: Math.max(...words.map(([, end]) => end)) };
  const opens = new Set(state.transcript?.lines.map(([first]) => first));
  const text = words.map((word) => (opens.has(word) ? ` ${word[2].trimStart()}` : word[2])).join("");
  selectWords(span, text.trim());
}

/** The words of which the browser's selection has at least a letter. @param {Word[][]} lines */
function selectedWords(lines) {
  const chosen = getSelection();
  if (!chosen || chosen.isCollapsed) return [];
  const range = chosen.getRangeAt(0);
  const holdsLetter = (/** @type {Element} */ element) => {
    const part = new Range();
    part.selectNodeContents(element);
    if (element.contains(range.startContainer)) part.setStart(range.startContainer, range.startOffset);
    if (element.contains(range.endContainer)) part.setEnd(range.endContainer, range.endOffset);
    return part.toString().trim() !== "";
  };
  return Array.from(document.querySelectorAll("#transcript li"), (line, number) => {
    if (!range.intersectsNode(line)) return [];
    const elements = line.querySelectorAll("span");
    return lines[number].filter((_, n) => range.intersectsNode(elements[n]) && holdsLetter(elements[n]));
  }).flat();
}

/** A touch screen's selection is adjusted after the finger has lifted, so it is read when it has come to rest. */
let [settling, isPointerDown] = [0, false];
function readSelection() {
  const words = isPointerDown ? [] : selectedWords(state.transcript?.lines ?? []);
  if (words.length) choose(words);
}
document.addEventListener("selectionchange", () => {
  clearTimeout(settling);
  if (getSelection()?.anchorNode?.parentElement?.closest("#transcript")) settling = setTimeout(readSelection, 400);
});
document.addEventListener("pointerdown", ({ pointerType }) => {
  isPointerDown = pointerType === "mouse";
});
document.addEventListener("pointerup", ({ pointerType }) => {
  isPointerDown = false;
  if (pointerType !== "mouse" || !getSelection()?.anchorNode?.parentElement?.closest("#transcript")) return;
  clearTimeout(settling);
  readSelection();
  if (!getSelection()?.isCollapsed) getSelection()?.removeAllRanges(); // the bounds show instead
});

/** Up and down go from line to line; with Shift, the lines that are passed are selected. @param {KeyboardEvent} event @param {Word[][]} lines @param {number} number */
function onLineKey(event, lines, number) {
  const direction = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!direction) return;
  event.preventDefault();
  touchedAt = Date.now();
  if (event.shiftKey) {
    const bounds = selection();
    const touches = (/** @type {Word[] | undefined} */ words) =>
      bounds && words?.some(([start, end]) => start >= bounds.start && end <= bounds.end + EARLY);
    let first = number;
    while (touches(lines[first - direction])) first -= direction;
    choose(lines.slice(Math.min(first, number), Math.max(first, number) + 1).flat());
  }
  /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("#transcript button"))[number + direction]?.focus();
}

/** @param {Word[][]} lines @param {number} number @param {number | null} spoken The word being said. @param {Span | null} bounds */
function line(lines, number, spoken, bounds) {
  const words = lines[number].map(([start, end, text], n) => {
    const isSelected = bounds && (start + end) / 2 >= bounds.start && (start + end) / 2 <= bounds.end;
    return h(
      "span",
      { class: `${n === spoken ? "spoken" : ""} ${isSelected ? "chosen" : ""}`, onclick: () => seek(start) },
      text,
    );
  });
  const [[start]] = lines[number];
  const props = {
    class: "link times",
    tabindex: spoken === null ? -1 : 0,
    onkeydown: (/** @type {KeyboardEvent} */ event) => onLineKey(event, lines, number),
  };
  return h(
    "li",
    { "aria-current": spoken !== null },
    button(clock(Math.floor(start)), () => seek(start), props),
    h("p", {}, words),
  );
}

/** @param {HTMLElement} list */
function keepInView(list) {
  const current = list.querySelector("[aria-current=true]");
  if (!current || Date.now() - touchedAt < LEFT_ALONE || isPointerDown) return;
  const [outer, inner] = [list, current].map((element) => element.getBoundingClientRect());
  if (inner.top < outer.top || inner.bottom > outer.bottom) list.scrollTop += inner.top - outer.top - outer.height / 3;
}

/** @param {Word[][]} lines */
function list(lines) {
  const [time, bounds] = [state.playback.time + EARLY, selection()];
  const current = Math.max(
    0,
    lines.findLastIndex(([[start]]) => start <= time),
  );
  const spoken = lines[current].findLastIndex(([start, end]) => start <= time && time <= end + 0.3);
  const touch = () => {
    touchedAt = Date.now();
  };
  return memo("list", [lines, current, spoken, bounds], () => {
    const items = lines.map((words, number) => {
      const own = bounds && words[0][0] <= bounds.end && (words.at(-1)?.[1] ?? 0) >= bounds.start ? bounds : null;
      const word = number === current ? spoken : null;
      return memo(number, [words, word, own], () => line(lines, number, word, own));
    });
    return h("ol", { id: "transcript", drawn: keepInView, onwheel: touch, ontouchmove: touch }, items);
  });
}

/** @param {Video} video @returns {View} */
export function transcriptSide(video) {
  const transcript = state.transcript?.content === video.content ? state.transcript : null;
  const unheard = state.library.channels.includes("speech")
    ? "This video has not been transcribed yet."
    : "Speech is not transcribed. Turn that on under Library.";
  const absence = !transcript ? "Loading…" : transcript.heard ? "No speech was heard in this video." : unheard;
  return [
    problem("transcript"),
    transcript?.lines.length
      ? [
          list(transcript.lines),
          h(
            "p",
            { class: "when hint" },
            "Select words to set the bounds. ",
            button("Download", () => downloadTranscript(video), { class: "link" }),
          ),
        ]
      : !state.problems.transcript && h("p", { class: "when" }, absence),
  ];
}
