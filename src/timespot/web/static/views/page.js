// The whole page.
import { redo, undo } from "../actions/history.js";
import { showTrash } from "../actions/safekeeping.js";
import { searchByPicture, submit } from "../actions/searching.js";
import { fieldOf, h } from "../core/dom.js";
import { currentCollection, shownResults, work } from "../core/selectors.js";
import { state, update } from "../core/store.js";
import { dialog } from "./dialogs.js";
import { indexingBadge } from "./indexing.js";
import { keptPanel } from "./kept.js";
import { libraryPanel } from "./library.js";
import { notesPanel } from "./notes.js";
import { outlinePanel } from "./outline.js";
import { pair } from "./pair.js";
import { fileButton, form, icon, REPEATS, shownInPlace, signButton, tabs, textField } from "./parts.js";
import { resultsPanel } from "./results.js";
import { runsPanel } from "./runs.js";
import { tray } from "./tray.js";
import { watch } from "./watch.js";

const PANELS = {
  outline: outlinePanel,
  results: resultsPanel,
  runs: runsPanel,
  library: libraryPanel,
  kept: keptPanel,
  notes: notesPanel,
};

/** How far the library was scrolled, so that it is still there after a look at a video's chapters. */
let scrolled = 0;

function header() {
  const search = () => {
    submit();
    document.getElementById("panel")?.focus({ preventScroll: true }); // so that the single keys work at once
  };
  const byPicture = {
    id: "by-picture",
    class: "sign",
    "aria-label": "Search by a picture",
    title: "Search by a picture. You can also drop or paste one.",
  };
  return h(
    "header",
    {},
    h("h1", {}, h("img", { src: "icon.svg", alt: "", width: 26, height: 26 }), h("span", {}, "timespot")),
    form(
      search,
      { role: "search" },
      textField(state.typed, (typed) => update({ typed }), {
        id: "query",
        type: "search",
        "aria-label": "What to find",
        placeholder: "Describe a moment, or ask: where did I put the scissors?",
        mounted: (element) => !state.typed && matchMedia("(pointer: fine)").matches && element.focus(),
      }),
      fileButton(icon("picture"), searchByPicture, byPicture, "image/*,.heic"),
      h("button", { class: "primary" }, "Search"),
    ),
    indexingBadge(),
    waysBack(),
  );
}

function waysBack() {
  /** @param {"undo" | "redo"} id @param {string} name @param {() => unknown} turn @param {Deed | undefined} deed */
  const turning = (id, name, turn, deed) =>
    signButton(icon(id), name, turn, { id, off: !deed, title: deed ? `${name}: ${deed.label}` : name, ...REPEATS });
  return h(
    "div",
    { class: "ways-back" },
    turning("undo", "Undo the last change", undo, state.past.at(-1)),
    turning("redo", "Redo the last change", redo, state.future.at(-1)),
    signButton(icon("trash"), "Trash", showTrash),
  );
}

function panels() {
  const shown = state.panel;
  /** @type {(name: string, number?: number) => View} */
  const titled = (name, number) => [name, number ? h("span", { class: "tally" }, number.toLocaleString("en")) : null];
  /** @type {[Panel, View][]} */
  const items = [
    ["outline", "Outline"],
    ["results", titled("Results", shownResults().length)],
    ["runs", "Runs"],
    ["library", titled("Library", state.library.videos.length)],
    ["kept", titled("Kept", currentCollection()?.moments.length)],
    ["notes", titled("Notes", work().notes.length)],
  ];
  return h(
    "div",
    { class: "panels" },
    tabs("Panels", items, shown, (panel) => update({ panel })),
    h(
      "div",
      {
        key: shown,
        id: "panel",
        role: "tabpanel",
        tabindex: 0,
        "aria-labelledby": `tab-${shown}`,
        onscroll: (event) => {
          if (shown === "library") scrolled = fieldOf(event).scrollTop;
        },
        mounted: (element) => shown === "library" && element.scrollTo(0, scrolled),
      },
      PANELS[shown](),
    ),
  );
}

/** @returns {View} */
export function page() {
  shownInPlace.clear();
  const body = state.status && [
    header(),
    h("main", { class: state.watching || state.pair ? "split" : null }, watch(), pair(), panels()),
    dialog(),
  ];
  return [body, tray()];
}
