// The library's footage by day or by folder, and in the parts that are outlined at a time.
import { day, shortNames } from "./format.js";
import { derived, state } from "./store.js";

const [MOST_VIDEOS, MOST_SECONDS] = [24, 4 * 3600]; // of a part, unless one video is longer

/** The latest first, and then those of no known day, under an empty key. @param {Video[]} videos @returns {Part[]} */
export function byDay(videos) {
  const inOrder = videos.toSorted((a, b) => (a.recorded ?? "").localeCompare(b.recorded ?? ""));
  const days = Map.groupBy(inOrder, ({ recorded }) => recorded?.slice(0, 10) ?? "");
  const titleOf = (/** @type {string} */ key) => (key ? day(`${key}T00:00:00`) : "Date unknown");
  return Array.from(days, ([key, held]) => ({ key, title: titleOf(key), videos: held })).reverse();
}

/** @param {Video[]} videos @returns {Part[]} */
export function byFolder(videos) {
  const names = shortNames(videos.map(({ folder }) => folder));
  const folders = Map.groupBy(videos, ({ folder }) => folder);
  return Array.from(folders, ([key, held]) => ({ key, title: names.get(key) ?? key, videos: held }));
}

/** @param {Video} video */
export const hasChapters = (video) => video.searchable && !video.only_words && video.state !== "changed";

/** @param {Part} whole @returns {Part[]} */
function divided({ key, title, videos }) {
  /** @type {Video[][]} */
  const pieces = [];
  let seconds = Infinity;
  for (const video of videos) {
    seconds += video.duration;
    if (seconds > MOST_SECONDS || pieces.at(-1)?.length === MOST_VIDEOS) {
      pieces.push([]);
      seconds = video.duration;
    }
    pieces.at(-1)?.push(video);
  }
  return pieces.map((held, n) => ({
    key: n ? `${key} ${n}` : key,
    title: pieces.length > 1 ? `${title} (${n + 1} of ${pieces.length})` : title,
    videos: held,
  }));
}

/** Each day, and then each folder of undated videos. */
export const parts = derived(
  () => [state.library],
  () => {
    const { dated = [], undated = [] } = Object.groupBy(state.library.videos.filter(hasChapters), ({ recorded }) =>
      recorded ? "dated" : "undated",
    );
    return [...byDay(dated), ...byFolder(undated)].flatMap(divided);
  },
);

/** @param {Video} video */
export const partWith = (video) => parts().find(({ videos }) => videos.includes(video));

/** The part or the one video that was chosen; by default the latest day that can be watched. */
export const outlined = derived(
  () => [parts(), state.outlined],
  /** @returns {Part | undefined} */
  () => {
    const video = state.library.byContent.get(state.outlined);
    if (video && hasChapters(video)) return { key: video.content, title: video.label, videos: [video] };
    const chosen = parts().find(({ key }) => key === state.outlined);
    return chosen ?? parts().find(({ videos }) => videos.some(({ there }) => there)) ?? parts().at(0);
  },
);

/** Its chapters, once they have come. */
export const chapters = derived(
  () => [outlined(), state.outline],
  () =>
    (state.outline?.key === outlined()?.key ? (state.outline?.chapters ?? []) : []).map((chapter) => {
      const { content, video, start, end, title } = chapter;
      return { ...chapter, moment: /** @type {Moment} */ ({ content, video, start, end, text: title ?? "" }) };
    }),
);
