// The score over time: the whole video above, and a zoomed stretch with draggable bounds below.
import { $, clamp, clock } from "./common.js";
import { player } from "./player.js";

const SHORTEST = 0.1;
const TICKS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];

/** `selection` is the moment being watched, changed in place; `onAdjust` hears of that. */
export const timeline = { sentence: null, curve: null, marks: [], selection: null, onAdjust() {} };
let view = [0, 1];

function look(centre, length) {
  length = clamp(length, Math.min(2, player.duration), player.duration);
  const from = clamp(centre - length / 2, 0, player.duration - length);
  view = [from, from + length];
  draw();
}

export function select(moment) {
  timeline.selection = moment;
  look((moment.start + moment.end) / 2, Math.max(40, 4 * (moment.end - moment.start)));
}

export const zoom = (factor) => look(player.time, (view[1] - view[0]) * factor);

export function adjust(side, time) {
  const moment = timeline.selection;
  const length = moment.end - moment.start;
  time = Math.round(time * 100) / 100;
  moment[side] = side === "start" ? clamp(time, 0, player.duration - SHORTEST) : clamp(time, SHORTEST, player.duration);
  if (moment.end - moment.start < SHORTEST / 2) {
    if (side === "start") moment.end = Math.min(player.duration, moment.start + length);
    else moment.start = Math.max(0, moment.end - length);
  }
  timeline.onAdjust();
  draw();
}

function paint(canvas, [from, to], detailed) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const x = (time) => ((time - from) / (to - from)) * width;
  const ink = (name, alpha) => Object.assign(pen, { fillStyle: style.getPropertyValue(name), globalAlpha: alpha });
  const band = (start, end, least) => pen.fillRect(x(start), 0, Math.max(least, x(end) - x(start)), height);
  const floor = detailed ? height - 15 : height;

  for (const mark of timeline.marks) {
    ink(mark.match ? "--mark" : "--quiet", (detailed ? 0.15 : 0.4) * (mark.match ? 1 : 0.3));
    band(mark.start, mark.end, 3);
  }
  ink("--mark", 0.25);
  band(timeline.selection.start, timeline.selection.end, 3);
  if (timeline.curve) {
    // Each pixel shows its highest score, so that a two-second peak is still seen in two hours.
    const { times, scores } = timeline.curve;
    const half = ((times[1] ?? times[0] * 3) - times[0]) / 2;
    const tops = new Float32Array(width);
    times.forEach((time, row) => {
      const last = Math.min(width, x(time + half));
      for (let at = Math.max(0, Math.floor(x(time - half))); at < last; at++) tops[at] = Math.max(tops[at], scores[row]);
    });
    ink("--accent", 0.7);
    tops.forEach((score, at) => pen.fillRect(at, floor, 1, -score * (floor - 3)));
  }
  if (detailed) {
    const step = TICKS.find((seconds) => x(from + seconds) >= 70) ?? TICKS.at(-1);
    ink("--quiet", 1).font = "11px system-ui, sans-serif";
    for (let time = Math.ceil(from / step) * step; time < to; time += step) {
      pen.fillRect(x(time), floor, 1, 15);
      pen.fillText(clock(time, 0), x(time) + 4, height - 3);
    }
  } else if (view[1] - view[0] < player.duration) {
    ink("--ink", 0.13);
    band(...view, 6);
  }
  ink("--ink", 1);
  band(player.time, player.time, 2);
}

export function draw() {
  const moment = timeline.selection;
  if (!moment) return;
  paint($("overview"), [0, player.duration], false);
  paint($("zoomed"), view, true);
  for (const side of ["start", "end"]) {
    const share = (moment[side] - view[0]) / (view[1] - view[0]);
    $(side).style.left = `${100 * clamp(share, 0, 1)}%`;
    $(side).style.opacity = share < 0 || share > 1.001 ? 0.3 : 1;
    Object.assign($(side), { ariaValueNow: moment[side], ariaValueMax: player.duration, ariaValueText: clock(moment[side]) });
  }
  $("bounds").value = `${clock(moment.start)} – ${clock(moment.end)} (${(moment.end - moment.start).toFixed(1)} s)`;
}

function onDrag(target, canvas, range, moved) {
  const move = (event) => {
    const [box, [from, to]] = [canvas.getBoundingClientRect(), range()];
    moved(from + clamp((event.clientX - box.left) / box.width, 0, 1) * (to - from));
  };
  target.onpointerdown = (event) => {
    target.setPointerCapture(event.pointerId);
    if (target === canvas) move(event);
  };
  target.onpointermove = (event) => target.hasPointerCapture(event.pointerId) && move(event);
}

onDrag($("overview"), $("overview"), () => [0, player.duration], (time) => {
  player.seek(time);
  look(time, view[1] - view[0]);
});
onDrag($("zoomed"), $("zoomed"), () => view, (time) => player.seek(time));
for (const side of ["start", "end"]) {
  const moveTo = (time) => {
    const { start, end } = timeline.selection;
    adjust(side, side === "start" ? Math.min(time, end - SHORTEST) : Math.max(time, start + SHORTEST));
    player.pause();
    player.seek(timeline.selection[side]);
  };
  onDrag($(side), $("zoomed"), () => view, moveTo);
  $(side).onkeydown = (event) => {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction) return;
    event.stopPropagation();
    moveTo(timeline.selection[side] + direction * (event.shiftKey ? 1 : 0.1));
  };
}
$("detail").addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(Math.exp(event.deltaY / 300));
}, { passive: false });
$("zoom-in").onclick = () => zoom(0.5);
$("zoom-out").onclick = () => zoom(2);
player.addEventListener("change", () => {
  const outside = player.time < view[0] || player.time > view[1];
  if (outside && timeline.selection) look(player.time, view[1] - view[0]);
  else draw();
});
new ResizeObserver(draw).observe($("detail"));
matchMedia("(prefers-color-scheme: dark)").onchange = draw;
