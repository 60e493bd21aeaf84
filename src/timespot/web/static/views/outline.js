// A day, a folder or a video as a storyboard of its chapters.
import { hasJudge } from "../actions/judging.js";
import { describe, showOutline } from "../actions/outlining.js";
import { openMoment } from "../actions/watching.js";
import { chapters, outlined, parts, partWith } from "../core/days.js";
import { h, memo } from "../core/dom.js";
import { clock, count, isMidnight, length, timeOfDay } from "../core/format.js";
import { isWatched } from "../core/selectors.js";
import { state } from "../core/store.js";
import { progressOf } from "./judge.js";
import { button, choice, exporter, problem, REPEATS, signButton } from "./parts.js";
import { previewing, still } from "./picture.js";
import { invitation } from "./results.js";
import { across } from "./timeline.js";

/** @param {number} seconds */
const roughly = (seconds) =>
  length({ start: 0, end: seconds < 59.5 ? Math.max(1, Math.round(seconds)) : 60 * Math.round(seconds / 60) }).replace(
    / 0 (s|min)$/,
    "",
  );

/** @param {Video} video @param {ReturnType<typeof chapters>[number]} chapter */
function tile(video, { moment, frame, title, title_from }) {
  const where = h("span", { class: "where", style: across({ start: 0, end: video.duration }, moment) });
  return h(
    "li",
    { "aria-current": isWatched(moment) },
    button(
      [
        still(video, frame, h("span", { class: "length" }, roughly(moment.end - moment.start))),
        h("span", { class: "whole" }, where),
        h("strong", { class: "times" }, clock(Math.floor(moment.start))),
        title && h("span", { class: "title-of", title }, title_from === "speech" ? ` “${title}”` : ` ${title}`),
        title_from === "descriptions" && h("small", {}, " machine-written"),
      ],
      () => openMoment(moment),
      { class: "open", ...previewing(video, moment) },
    ),
  );
}

/** @param {Video} video @param {boolean} isAlone */
function storyboard(video, isAlone) {
  const own = chapters().filter(({ content }) => content === video.content);
  const { recorded, duration, label, content, path } = video;
  const shape = state.outline?.shapes[content] ?? 16 / 9;
  const facts = [recorded && !isMidnight(recorded) && timeOfDay(recorded), roughly(duration)];
  const alone = { class: "open", title: `${path}: its chapters alone, in more detail` };
  return h(
    "section",
    { key: content, class: shape < 1 ? "storyboard upright" : "storyboard", style: { "--shape": String(shape) } },
    h(
      "div",
      { class: "row" },
      h("h2", {}, isAlone ? label : button(label, () => showOutline(content), alone)),
      h("small", {}, facts.filter(Boolean).join(" · ")),
    ),
    h(
      "ol",
      { class: "chapters" },
      own.map((each) => memo(each.start, [each, video, isWatched(each.moment)], () => tile(video, each))),
    ),
  );
}

/** @param {Part} part */
function pager(part) {
  const place = parts().indexOf(part);
  if (place < 0) {
    const whole = partWith(part.videos[0]);
    return h("div", { class: "row" }, whole && button(`‹ All of ${whole.title}`, () => showOutline(whole.key)));
  }
  if (parts().length === 1) return h("strong", {}, part.title);
  /** @type {(sign: string, name: string, other?: Part) => Tag} */
  const turn = (sign, name, other) =>
    signButton(sign, name, () => other && showOutline(other.key), { off: !other, ...REPEATS });
  /** @type {[string, string][]} */
  const options = parts().map(({ key, title }) => [key, title]);
  return h(
    "div",
    { class: "row pager" },
    turn("‹", "Previous page", parts()[place - 1]),
    choice(options, part.key, showOutline, { "aria-label": "Day or folder" }),
    turn("›", "Next page", parts()[place + 1]),
  );
}

/** @returns {View} */
export function outlinePanel() {
  const [part, shown] = [outlined(), chapters()];
  if (!part) return invitation();
  const seconds = part.videos.reduce((sum, { duration }) => sum + duration, 0);
  const found = shown.length ? `${count(shown.length, "chapter")} in ${roughly(seconds)}` : "Finding chapters…";
  const moments = shown.map(({ moment, title_from }) => ({
    ...moment,
    text: title_from === "descriptions" ? `${moment.text} (machine-written)` : moment.text,
    match: true,
  }));
  const describing = {
    off: state.busy.describing,
    title: "The judge is sent frames of each chapter, and writes a sentence",
  };
  return [
    h(
      "div",
      { class: "row" },
      memo("pager", [part, parts()], () => pager(part)),
      h("small", { id: "outlined", class: "grow", role: "status" }, !state.problems.outline && found),
      hasJudge() && button("Describe", () => describe(part), describing),
    ),
    progressOf("describing", "Asking the judge"),
    problem("outline"),
    problem("describing"),
    shown.length > 0 &&
      h(
        "div",
        { id: "storyboards" },
        part.videos.map((video) => storyboard(video, part.videos.length === 1)),
      ),
    shown.length > 0 && h("div", { class: "row foot" }, h("span", { class: "grow" }), exporter(moments, part.title)),
    problem("export"),
  ];
}
