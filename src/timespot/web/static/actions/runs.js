// One list of steps in many videos: choosing those, placing it in them, and passing corrections on.
import { api, download } from "../core/api.js";
import { comparedList, runsOf, videoOf, work } from "../core/selectors.js";
import { amend, follow, state, update } from "../core/store.js";
import { ask, closeDialog } from "./dialogs.js";
import { fileTitle } from "./exporting.js";
import { attempt, dismiss, newestOnly } from "./feedback.js";
import { stopJudge } from "./judging.js";
import { change } from "./saving.js";
import { canTakeSteps, editList, pasted, place, savePasted, stopPasting } from "./steps.js";
import { openStep } from "./watching.js";

/** The key of the list that is being written under Runs, where any other is a video's. */
export const DRAFT = "runs";
const PAUSE = 1000; // milliseconds without a correction, after which the other runs are placed again

const runPlacing = newestOnly("runs");

/** What was half written of that same list is still there. @param {StepList | null} list */
export function showRunsDialog(list) {
  if (!state.pasted[DRAFT] || pasted(DRAFT).seen?.id !== list?.id) editList(list, DRAFT);
  dismiss("dialog");
  update({ dialog: { kind: "runs", videos: [], filter: "" } });
}

export function leaveRunsDialog() {
  stopPasting(DRAFT);
  closeDialog();
}

/** @param {string} id */
export const showRuns = (id) => update({ panel: "runs", runs: { list: id, aligned: "", ticked: [] } });

/** @param {StepList} list @param {Video[]} added */
export function placeRuns(list, added = []) {
  const videos = [...added, ...runsOf(list).map(({ video }) => video)].filter(canTakeSteps);
  stopJudge("placing");
  return runPlacing(() => place(list, videos));
}

export function compare() {
  return attempt("dialog", async () => {
    if (state.dialog?.kind !== "runs") return;
    const added = state.dialog.videos.flatMap((content) => videoOf(content) ?? []);
    if (!added.length && !pasted(DRAFT).seen) throw new Error("Tick the videos in which these steps were done.");
    const list = await savePasted(DRAFT, added[0]);
    closeDialog();
    if (!list) return;
    if (list.id !== comparedList()?.id) showRuns(list.id);
    placeRuns(list, added);
  });
}

/** @param {StepList} list @param {Run} run */
export function removeRun(list, { video, placement }) {
  const before = placement.steps ?? {};
  const after = Object.fromEntries(Object.keys(before).map((id) => [id, null]));
  const remove = async () =>
    change(`Took ${video.label} out of the runs.`, [
      { kind: "steps", list: list.id, content: video.content, before, after },
    ]);
  if (!Object.values(before).some(({ corrected }) => corrected)) return remove();
  const detail = "Your corrections to its steps go with it. Only Undo, in this window, brings them back.";
  ask(`Take ${video.label} out of the runs?`, detail, "Take it out", remove);
}

/** In the player, where it can be corrected. @param {StepList} list @param {Video} video @param {string} step */
export function watchRun(list, { content }, step) {
  amend("chosen", { [content]: list.id });
  update({ side: "steps" });
  openStep(content, step);
}

/** @param {StepList} list @param {"csv" | "xlsx"} kind */
export const downloadRuns = ({ id, name }, kind) =>
  attempt("export", () =>
    download(`${fileTitle(name)}.${kind}`, "GET steps/{step_list}/runs.{kind}", { step_list: id, kind }),
  );

/** The run that was corrected last is left as it is, since the user is at work on it. @param {State["corrected"]} due */
async function passOn(due) {
  for (const list of work().lists.filter(({ id }) => id in due)) {
    const others = runsOf(list)
      .filter(({ video, placement }) => video.content !== due[list.id] || !placement.verdict)
      .flatMap(({ video, steps }) => (canTakeSteps(video) && steps.some((s) => !s.placed?.corrected) ? [video] : []));
    if (others.length) await place(list, others);
  }
}

export function followRuns() {
  const loadFigures = newestOnly("figures");
  follow(
    () => [state.panel === "runs" && comparedList()?.id, state.saved.lists, state.library, state.offline],
    () =>
      loadFigures(async (signal) => {
        const id = state.saved.lists.find((each) => each.id === comparedList()?.id)?.id;
        if (state.panel !== "runs" || !id || state.offline) return;
        const figures = await api("GET steps/{step_list}/runs", { step_list: id }, undefined, signal);
        update({ figures: { ...figures, list: id } });
      }),
  );
  let timer = 0;
  follow(
    () => [state.corrected],
    () => {
      clearTimeout(timer);
      if (!Object.keys(state.corrected).length) return;
      timer = setTimeout(() => {
        stopJudge("placing");
        const due = state.corrected;
        update({ corrected: {} });
        runPlacing(() => passOn(due));
      }, PAUSE);
    },
  );
}
