// The library as thumbnails, by day or by folder. Only the rows near the window are in the page.
import { forgetMissing, pickFolder } from "../actions/footage.js";
import { showOutline } from "../actions/outlining.js";
import { refine } from "../actions/searching.js";
import { openFromLibrary } from "../actions/watching.js";
import { byDay, byFolder, hasChapters, partWith } from "../core/days.js";
import { focusSoon, h, memo } from "../core/dom.js";
import { clock, count, day, isMidnight, timeOfDay } from "../core/format.js";
import { fitting } from "../core/selectors.js";
import { amend, derived, state } from "../core/store.js";
import { indexingCard, restoreButton } from "./indexing.js";
import { button, checkbox, choice, empty, textField } from "./parts.js";
import { previewing, still } from "./picture.js";

/** In pixels. `CAPTION` is the room for the text under a picture. */
const [NARROWEST, GAP, CAPTION, HEADING, MARGIN, SCROLL_STEP] = [150, 12, 58, 48, 700, 100];

const groups = derived(
  () => [state.library, state.browsing.by, state.browsing.filter, state.browsing.onlyMissing],
  () => {
    const { by, filter, onlyMissing } = state.browsing;
    const wantsMissing = onlyMissing && state.library.videos.some(({ there }) => !there);
    return (by === "folder" ? byFolder : byDay)(fitting(filter).filter(({ there }) => !(wantsMissing && there)));
  },
);

/** Every heading and tile, with its place. */
const layout = derived(
  () => [groups(), state.browsing.width],
  () => {
    const columns = Math.max(1, Math.floor((state.browsing.width + GAP) / (NARROWEST + GAP)));
    const width = (state.browsing.width + GAP) / columns - GAP;
    const rowHeight = (width * 9) / 16 + CAPTION;
    /** @type {{ top: number, left: number, group: Part, video?: Video }[]} */
    const items = [];
    let top = 0;
    for (const group of groups()) {
      items.push({ top, left: 0, group });
      top += HEADING;
      for (const [n, video] of group.videos.entries()) {
        items.push({
          top: top + Math.floor(n / columns) * rowHeight,
          left: (n % columns) * (width + GAP),
          group,
          video,
        });
      }
      top += Math.ceil(group.videos.length / columns) * rowHeight;
    }
    return { items, width, height: top };
  },
);

function measure() {
  const box = document.getElementById("shelf")?.getBoundingClientRect();
  if (!box) return;
  const now = {
    top: Math.round(-box.top / SCROLL_STEP) * SCROLL_STEP,
    width: Math.floor(box.width),
    height: innerHeight,
  };
  if (Object.entries(now).some(([name, value]) => Reflect.get(state.browsing, name) !== value)) amend("browsing", now);
}

addEventListener("scroll", measure, { capture: true, passive: true });
const resized = new ResizeObserver(measure);

/** @param {Video} video @param {Record<string, string>} style */
function tile(video, style) {
  const { content, recorded, duration, state: stage, searchable } = video;
  const when =
    recorded && (state.browsing.by === "folder" ? day(recorded) : !isMidnight(recorded) && timeOfDay(recorded));
  const progress = stage === "indexing" && (searchable ? "first look done" : "not indexed yet");
  const middle = Math.min(duration / 2, 10);
  return button(
    [
      still(video, middle, h("span", { class: "length" }, clock(Math.max(1, Math.round(duration))))),
      h("span", { class: "name" }, state.browsing.by === "folder" ? video.name : video.label),
      h("span", { class: "when" }, [when, progress].filter(Boolean).join(" · ")),
    ],
    () => openFromLibrary(video),
    {
      class: "tile open",
      style,
      title: video.path,
      "aria-current": state.watching?.content === content,
      ...previewing(video, { start: middle, end: duration }),
    },
  );
}

/** @param {Part} group @param {Record<string, string>} style */
function heading({ key, title, videos }, style) {
  const within = state.browsing.by === "folder" ? { folder: key, video: null } : key && { since: key, until: key };
  const first = videos.find(hasChapters);
  const outline = () => first && showOutline(partWith(first)?.key ?? "");
  const search = () => {
    refine(within || {});
    focusSoon("#query");
  };
  return h(
    "div",
    { class: "heading row", style },
    h("h2", { title: key }, title),
    h("small", { class: "grow" }, count(videos.length, "video")),
    first && button("Outline", outline, { class: "quiet", "aria-label": `Outline: ${title}` }),
    within && button("Search here", search, { class: "quiet", "aria-label": `Search here: ${title}` }),
  );
}

function shelf() {
  const [{ items, width, height }, { top, height: window }] = [layout(), state.browsing];
  const near = width > 0 ? items.filter((item) => item.top > top - MARGIN && item.top < top + window + MARGIN) : [];
  const drawn = near.map((item) => {
    const { video, group } = item;
    const style = { top: `${item.top}px`, left: `${item.left}px`, width: video ? `${width}px` : "100%" };
    const isOpen = video?.content === state.watching?.content;
    return memo(video?.content ?? `group ${group.key}`, [item, isOpen], () =>
      video ? tile(video, style) : heading(group, style),
    );
  });
  const mounted = (/** @type {HTMLElement} */ element) => {
    resized.disconnect();
    for (const each of [element, document.documentElement]) resized.observe(each);
  };
  return h("div", { id: "shelf", style: { height: `${height}px` }, mounted }, drawn);
}

function toolbar() {
  const { by, filter, onlyMissing } = state.browsing;
  const missing = state.library.videos.filter(({ there }) => !there).length;
  /** @type {[string, string][]} */
  const ways = [
    ["day", "By day"],
    ["folder", "By folder"],
  ];
  return h(
    "div",
    { class: "row" },
    textField(filter, (typed) => amend("browsing", { filter: typed }), {
      type: "search",
      class: "grow",
      "aria-label": "Filter by name or date",
      placeholder: "Filter by name or date",
    }),
    choice(ways, by, (way) => amend("browsing", { by: way === "day" ? way : "folder" }), { "aria-label": "Group" }),
    missing > 0 &&
      checkbox(
        `Only the ${missing} missing${state.library.videos.some((each) => each.state === "changed") ? " or replaced" : ""}`,
        onlyMissing,
        (only) => amend("browsing", { onlyMissing: only }),
      ),
    missing > 0 && onlyMissing && state.status?.local && button("Remove all missing", forgetMissing),
  );
}

/** @returns {View} */
export function libraryPanel() {
  const { videos, folders } = state.library;
  if (!videos.length && !folders.length) {
    return empty(
      "Your library is empty",
      h("p", {}, "Add a folder of videos. They stay where they are, and nothing is uploaded."),
      state.status?.local
        ? [button("Add a folder", pickFolder, { class: "primary" }), restoreButton()]
        : h(
            "p",
            {},
            "Folders can be added only in a browser on the computer that runs the viewer, with --host left out.",
          ),
    );
  }
  const browser = [
    memo("toolbar", [state.library, state.browsing], toolbar),
    groups().length === 0 && h("p", { class: "remark" }, "No video fits that."),
    memo("shelf", [layout(), state.browsing, state.watching?.content], shelf),
  ];
  return [indexingCard(), videos.length > 0 && browser];
}
