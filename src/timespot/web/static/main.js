// Starts the page. Views draw it from the store, actions change the store, and followers act on what changed.
import { adoptOldWork } from "./actions/adopting.js";
import { followReel } from "./actions/exporting.js";
import { followProblems } from "./actions/footage.js";
import { listen } from "./actions/input.js";
import { stopJudgeOnLeaving } from "./actions/judging.js";
import { followOutline } from "./actions/outlining.js";
import { followPair } from "./actions/pair.js";
import { followPlayback } from "./actions/player.js";
import { remember } from "./actions/remembering.js";
import { followRuns } from "./actions/runs.js";
import { followEdits } from "./actions/saving.js";
import { followSearch } from "./actions/searching.js";
import { keepInSync, refresh } from "./actions/sync.js";
import { followWatching } from "./actions/watching.js";
import { render } from "./core/dom.js";
import { follow, state, subscribe } from "./core/store.js";
import { page } from "./views/page.js";

const starters = [
  remember,
  adoptOldWork,
  listen,
  followSearch,
  stopJudgeOnLeaving,
  followOutline,
  followRuns,
  followPair,
  followWatching,
  followPlayback,
  followEdits,
  followReel,
  followProblems,
];
const root = /** @type {HTMLElement} */ (document.getElementById("app"));

follow(
  () => [state.status === null],
  () => state.status && starters.map((start) => start()),
);
subscribe(() => render(root, page()));
await refresh();
keepInSync();
