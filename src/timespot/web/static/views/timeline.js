// The score over time: the whole video above, and below it a zoomed stretch with the bounds and the steps.
import { pause, seek } from "../actions/player.js";
import { commitSteps, leadsOn, watchStep, withBoundary } from "../actions/steps.js";
import { lookAt, setBounds, zoom } from "../actions/watching.js";
import { h, memo } from "../core/dom.js";
import { clock, length } from "../core/format.js";
import { selection, settledSelection, shownResults, steps as shownSteps, watchedSentence } from "../core/selectors.js";
import { clamp, withSide } from "../core/spans.js";
import { state, update } from "../core/store.js";

const TICKS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400, 172800];
const MOST_TICKS = 6;
const COLUMNS = 400; // of the curve

/** @type {(view: Span, time: number) => number} */
const share = ({ start, end }, time) => (time - start) / (end - start);

/** @type {(view: Span, time: number) => Record<string, string>} */
const at = (view, time) => ({ left: `${100 * clamp(share(view, time), 0, 1)}%` });

/** @param {Span} view @param {Span} span */
export function across(view, span) {
  const [left, right] = [span.start, span.end].map((time) => 100 * clamp(share(view, time), 0, 1));
  return { left: `${left}%`, width: `${right - left}%` };
}

/** @type {(view: Span, span: Span) => boolean} */
const meets = (view, span) => span.end > view.start && span.start < view.end;

/** @type {(view: Span, time: number) => boolean} */
const holds = (view, time) => time >= view.start - 0.01 && time <= view.end + 0.01;

/** Follow the pointer until it is lifted. What was grabbed at `from` stays the same distance from it.
 * @param {PointerEvent} down @param {Span} view @param {number | null} from
 * @param {(time: number) => void} move @param {() => void} [finish] Called if it moved. */
function drag(down, view, from, move, finish) {
  const box = /** @type {Element} */ (down.currentTarget).closest(".strip")?.getBoundingClientRect();
  if (!box || down.button) return;
  down.stopPropagation();
  const under = (/** @type {PointerEvent} */ { clientX }) =>
    view.start + ((clientX - box.left) / box.width) * (view.end - view.start);
  const offset = from === null ? 0 : from - under(down);
  const follow = (/** @type {PointerEvent} */ event) => move(clamp(under(event) + offset, view.start, view.end));
  const listening = new AbortController();
  let hasMoved = false;
  const onMove = (/** @type {PointerEvent} */ event) => {
    hasMoved ||= event.clientX !== down.clientX;
    if (hasMoved) follow(event);
  };
  const onEnd = () => {
    listening.abort();
    if (hasMoved) finish?.();
  };
  if (from === null) follow(down);
  addEventListener("pointermove", onMove, listening);
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, onEnd, listening);
}

/** @param {number} time */
function showFrame(time) {
  pause();
  seek(time);
}

/** A boundary to drag, or to move with the arrows. One that is out of view is brought into it instead.
 * @param {Span} view @param {number} time @param {number} duration @param {Props} props
 * @param {{ preview: (time: number) => void, commit: (time: number) => void }} moving */
function handle(view, time, duration, props, { preview, commit }) {
  const isInView = holds(view, time);
  const onpointerdown = (/** @type {PointerEvent} */ event) => {
    event.stopPropagation();
    if (!isInView) return lookAt(time);
    let last = time;
    const move = (/** @type {number} */ to) => {
      last = to;
      preview(to);
    };
    drag(event, view, time, move, () => commit(last));
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    const to = time + direction * (event.shiftKey ? 1 : 0.1);
    preview(to);
    commit(to);
  };
  const values = {
    "aria-valuemin": 0,
    "aria-valuemax": duration,
    "aria-valuenow": time,
    "aria-valuetext": clock(time),
  };
  const kind = `${props.class}${isInView ? "" : " beyond"}`;
  return h("div", {
    ...props,
    ...values,
    class: kind,
    role: "slider",
    tabindex: 0,
    style: at(view, time),
    onpointerdown,
    onkeydown,
  });
}

/** @param {Span} view @param {keyof Span} side @param {Video} video */
function bound(view, side, { duration }) {
  const [moment, settled] = [selection(), settledSelection()];
  if (!moment || !settled) return null;
  const moved = (/** @type {number} */ time) => withSide(settled, side, time, duration);
  const preview = (/** @type {number} */ time) => {
    update({ dragged: moved(time) });
    showFrame(moved(time)[side]);
  };
  const props = { id: side, class: "handle", "aria-label": side === "start" ? "Start" : "End" };
  return handle(view, moment[side], duration, props, { preview, commit: (time) => setBounds(moved(time)) });
}

/** Each column shows its highest score, so that a two-second peak is still seen in two hours. @param {Span} view */
function curve(view) {
  const { times = [], scores = [] } = state.curve ?? {};
  const half = ((times[1] ?? times[0] * 3) - times[0]) / 2;
  const tops = new Float32Array(COLUMNS);
  for (const [row, time] of times.entries()) {
    const [first, last] = [time - half, time + half].map((edge) => clamp(COLUMNS * share(view, edge), 0, COLUMNS));
    for (let column = Math.floor(first); column < last; column++) tops[column] = Math.max(tops[column], scores[row]);
  }
  const d = `M0 1${Array.from(tops, (top, column) => `V${(1 - top).toFixed(3)}H${column + 1}`).join("")}V1Z`;
  return h("svg", { viewBox: `0 0 ${COLUMNS} 1`, preserveAspectRatio: "none", "aria-hidden": true }, h("path", { d }));
}

/** What both strips show. @param {Span} view @param {Video} video */
function layers(view, video) {
  const marks = () => {
    const here = shownResults().filter(({ moment }) => moment.content === video.content && meets(view, moment));
    return h(
      "div",
      {},
      here.map(({ found, moment }) =>
        h("div", { class: found.match ? "mark" : "mark weak", style: across(view, moment) }),
      ),
    );
  };
  const [moment, { time }] = [selection(), state.playback];
  return [
    memo("marks", [shownResults(), video, view.start, view.end], marks),
    memo("curve", [state.curve, view.start, view.end], () => curve(view)),
    moment && meets(view, moment) && h("div", { class: "selected", style: across(view, moment) }),
    holds(view, time) && h("div", { class: "playhead", style: at(view, time) }),
  ];
}

/** @param {Span} view */
export function ticks(view) {
  const step = TICKS.find((seconds) => (view.end - view.start) / seconds <= MOST_TICKS) ?? 1;
  const marks = Array.from({ length: MOST_TICKS + 1 }, (_, n) => (Math.ceil(view.start / step) + n) * step);
  const labels = marks
    .filter((time) => time >= 0 && share(view, time) < 0.92)
    .map((time) => h("span", { style: at(view, time) }, clock(time)));
  return h("div", { class: "ticks", "aria-hidden": true }, labels);
}

/** @param {Span} view @param {Step[]} steps @param {number} index @param {keyof Span} side @param {Video} video */
function stepBoundary(view, steps, index, side, { duration }) {
  const time = steps[index].span?.[side];
  if (time === undefined || !holds(view, time)) return null;
  const moved = (/** @type {number} */ to) => withBoundary(steps, index, side, to);
  const preview = (/** @type {number} */ to) => {
    update({ draggedSteps: moved(to) });
    showFrame(moved(to)[index].span?.[side] ?? to);
  };
  const commit = (/** @type {number} */ to) =>
    commitSteps("Moved the boundary.", steps, moved(to), `step ${steps[index].id} ${side}`);
  const props = {
    key: `${index} ${side}`,
    class: "boundary",
    "aria-label": `${side === "start" ? "Start" : "End"} of step ${index + 1}`,
  };
  return handle(view, time, duration, props, { preview, commit });
}

/** @param {Span} view @param {Step[]} steps @param {Video} video */
function band(view, steps, video) {
  const blocks = steps.map(({ id, text, span }, index) => {
    if (!span || !meets(view, span)) return null;
    const kind = `step${id === state.watching?.step ? " current" : ""}`;
    const props = {
      class: kind,
      style: across(view, span),
      title: `${text} (${length(span)})`,
      onclick: () => watchStep(index),
    };
    return h("div", props, h("span", {}, `${index + 1}. ${text}`));
  });
  const boundaries = steps.map(({ span }, index) => [
    stepBoundary(view, steps, index, "start", video),
    span && !leadsOn(steps, span) && stepBoundary(view, steps, index, "end", video),
  ]);
  return h(
    "div",
    { id: "band", class: "strip", role: "group", "aria-label": "Steps on the timeline" },
    blocks,
    boundaries,
  );
}

/** @param {Video} video */
export function timeline(video) {
  const whole = { start: 0, end: video.duration };
  const [view, placed, { time }] = [state.watching?.view ?? whole, shownSteps(), state.playback];
  const goTo = (/** @type {number} */ to) => {
    seek(to);
    lookAt(to);
  };
  const onwheel = (/** @type {WheelEvent} */ event) => {
    event.preventDefault();
    zoom(Math.exp(event.deltaY / 300));
  };
  const position = {
    role: "slider",
    tabindex: 0,
    "aria-label": "Position",
    "aria-valuemin": 0,
    "aria-valuemax": video.duration,
  };
  const now = { "aria-valuenow": Math.floor(time), "aria-valuetext": clock(Math.floor(time)) };
  return h(
    "div",
    { class: "timeline", title: state.curve && `How well the picture fits “${watchedSentence()}”` },
    h(
      "div",
      { id: "overview", class: "strip", ...position, ...now, onpointerdown: (event) => drag(event, whole, null, goTo) },
      layers(whole, video),
      view.end - view.start < video.duration && h("div", { class: "window", style: across(whole, view) }),
    ),
    h(
      "div",
      { id: "zoomed", class: "strip", onwheel, onpointerdown: (event) => drag(event, view, null, seek) },
      layers(view, video),
      bound(view, "start", video),
      bound(view, "end", video),
    ),
    placed.length > 0 && memo("band", [placed, view, state.watching?.step], () => band(view, placed, video)),
    memo("ticks", [view], () => ticks(view)),
  );
}
