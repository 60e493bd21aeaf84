// Starts the page. Views draw it from the store, actions change the store, and followers act on what changed.
import { followReel } from "./actions/exporting.js";
import { listen } from "./actions/input.js";
import { followEdits } from "./actions/keeping.js";
import { followPlayback } from "./actions/player.js";
import { remember } from "./actions/remembering.js";
import { followSearch } from "./actions/searching.js";
import { keepInSync, refresh } from "./actions/sync.js";
import { followWatching } from "./actions/watching.js";
import { render } from "./core/dom.js";
import { follow, state, subscribe } from "./core/store.js";
import { page } from "./views/page.js";

const starters = [remember, listen, followSearch, followWatching, followPlayback, followEdits, followReel];
const root = /** @type {HTMLElement} */ (document.getElementById("app"));

follow(
  () => [state.status === null],
  () => state.status && starters.map((start) => start()),
);
subscribe(() => render(root, page()));
await refresh();
keepInSync();
