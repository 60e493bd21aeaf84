// Choosing the judge, and following and stopping the requests that it works on.
import { api } from "../core/api.js";
import { newId } from "../core/edits.js";
import { amend, state, update } from "../core/store.js";
import { attempt, dismiss } from "./feedback.js";
import { refresh } from "./sync.js";

const LOOK_EVERY = 300; // milliseconds

export const hasJudge = () => Boolean(state.status?.judge.on);

/** @param {string} job */
const stopJob = (job) => api("DELETE jobs/{job}", { job }).catch(() => {});

/** The request is then answered from what the judge has seen. @param {string} place */
export const stopJudge = (place) => state.jobs[place] && stopJob(state.jobs[place].id);

export const stopJudgeOnLeaving = () => addEventListener("pagehide", () => Object.keys(state.jobs).map(stopJudge));

/** Make a request, and keep its progress in the store meanwhile.
 * @template Result
 * @param {string} place @param {(job: string) => Promise<Result>} request @param {AbortSignal} [signal] */
export async function followed(place, request, signal) {
  const id = newId();
  const isOn = () => state.jobs[place]?.id === id;
  const look = async () => {
    const progress = isOn() && (await api("GET jobs/{job}", { job: id }).catch(() => null));
    if (!isOn()) return;
    if (progress) amend("jobs", { [place]: { ...progress, id } });
    setTimeout(look, LOOK_EVERY);
  };
  amend("jobs", { [place]: { id, label: "", share: 0, judged: [] } });
  setTimeout(look, LOOK_EVERY);
  try {
    return await request(id);
  } finally {
    if (signal?.aborted) stopJob(id);
    if (isOn()) amend("jobs", { [place]: null });
  }
}

export function showJudge() {
  const { judge = "", model = null } = state.status?.judge.chosen ?? {};
  dismiss("judge");
  update({ dialog: { kind: "judge", judge, model: model ?? "", notice: "", tested: null } });
}

/** What was agreed to was about another judge. @param {{ judge?: string, model?: string }} change */
export const typeJudge = (change) => amend("dialog", { ...change, notice: "", tested: null });

/** @param {string} judge @param {string | null} model */
async function choose(judge, model) {
  const tested = await followed("judge", (job) => api("PUT judge", { job }, { judge, model }));
  await refresh();
  if (state.dialog?.kind === "judge") amend("dialog", { tested, notice: "" });
}

export const turnJudgeOff = () => attempt("judge", () => choose("off", null));

/** One that is beyond this machine is sent nothing until the user has read what would go there, and agreed. */
export function testJudge(isAgreed = false) {
  return attempt("judge", async () => {
    const typed = state.dialog;
    if (typed?.kind !== "judge") return;
    const [judge, model] = [typed.judge, typed.model.trim() || null];
    const { notice } = await api("POST judge/destination", {}, { judge, model });
    if (state.dialog !== typed) return;
    if (notice && !(isAgreed && notice === typed.notice)) amend("dialog", { notice });
    else await choose(judge, model);
  });
}
