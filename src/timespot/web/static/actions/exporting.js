// Files made of what is on show.
import { address, api, download, ofVideo, save } from "../core/api.js";
import { clock, count } from "../core/format.js";
import { settledSelection, videoOf, watchedVideo } from "../core/selectors.js";
import { follow, state } from "../core/store.js";
import { attempt, tell } from "./feedback.js";
import { refresh } from "./sync.js";

export const FORMATS = {
  mp4: "One video (MP4)",
  csv: "Table (CSV)",
  otio: "Timeline (OTIO)",
  edl: "Timeline (EDL)",
  xml: "Timeline (Premiere XML)",
  fcpxml: "Timeline (FCPXML)",
  srt: "Chapters (SRT)",
  vtt: "Chapters (VTT)",
  txt: "Chapters (YouTube)",
  jpg: "Storyboard (JPEG)",
};
const NEED_FILES = ["mp4", "otio", "edl", "xml", "fcpxml", "jpg"];

/** The reel that this page asked for, which is downloaded as soon as it is ready. */
let awaitedReel = "";

/** @param {string} title */
export const fileTitle = (title) =>
  title
    .replace(/[\\/:*?"<>|\s]+/g, " ")
    .trim()
    .slice(0, 80) || "moments";

/** In that order, with those bounds. Whatever cannot go in is named.
 * @param {(Moment & { match: boolean })[]} moments @param {string} title @param {keyof typeof FORMATS} format */
export function exportMoments(moments, title, format) {
  return attempt("export", async () => {
    const clips = moments.flatMap(({ content, start, end, text, match, origin }) => {
      const video = videoOf(content);
      const isUsable = video && (video.there || !NEED_FILES.includes(format));
      return isUsable
        ? [{ video_id: video.id, start, end, text, match, score: origin?.score, evidence: origin?.evidence ?? [] }]
        : [];
    });
    if (!clips.length) throw new Error("None of these can be exported: their files are missing.");
    const wanted = { query: title, moments: clips };
    let unread = 0;
    let warnings = "";
    if (format === "mp4") {
      awaitedReel = (await api("POST reel", {}, wanted)).id;
      await refresh();
    } else {
      const { headers } = await download(`${fileTitle(title)}.${format}`, "POST export", {}, { ...wanted, format });
      unread = Number(headers.get("X-Files-Left-Out"));
      warnings = decodeURIComponent(headers.get("X-Warnings") ?? "");
    }
    const lacking = [
      clips.length < moments.length && `${count(moments.length - clips.length, "moment")} whose video is missing`,
      unread && `${count(unread, "file")} that could not be read`,
    ].filter(Boolean);
    if (lacking.length)
      tell(`Exported ${count(clips.length, "moment")}. Left out of the export: ${lacking.join(", and ")}.`, {
        lasting: true,
      });
    else if (warnings) tell(`Exported ${count(clips.length, "moment")}. ${warnings}`, { lasting: true });
    else if (format !== "mp4") tell(`Exported ${count(clips.length, "moment")}.`);
  });
}

export function downloadClip() {
  const [video, moment] = [watchedVideo(), settledSelection()];
  if (!video || !moment) return;
  const { start, end } = moment;
  const name = `${fileTitle(`${video.name.replace(/\.[^.]*$/, "")} ${clock(start)}-${clock(end)}`.replaceAll(":", "."))}.mp4`;
  return attempt("clip", () => download(name, "GET videos/{video}/clip", { ...ofVideo(video), start, end }));
}

export const downloadNotes = () => attempt("notes", () => download("notes.csv", "GET notes.csv", {}));

/** @param {Video} video */
export const downloadTranscript = ({ id, name }) =>
  attempt("transcript", () =>
    download(name.replace(/(\.[^.]*)?$/, ".srt"), "GET videos/{video}/transcript.{kind}", { video: id, kind: "srt" }),
  );

export const downloadReel = () => save(address("GET reel", {}), `${fileTitle(state.status?.reel.title ?? "")}.mp4`);

export const dropReel = () => attempt("reel", () => api("DELETE reel", {}).then(refresh));

export function followReel() {
  follow(
    () => [state.status?.reel.state, state.status?.reel.id],
    () => state.status?.reel.state === "done" && state.status.reel.id === awaitedReel && downloadReel(),
  );
}
