// The current collection: its moments in order, to rearrange, play through and export.
import { deleteCollection, discard, move, relabel, rename, startCollection } from "../actions/keeping.js";
import { pause } from "../actions/player.js";
import { openMoment, playThrough } from "../actions/watching.js";
import { fieldOf, focusSoon, h, memo } from "../core/dom.js";
import { count, length, times } from "../core/format.js";
import { collections, currentCollection, isWatched, videoOf } from "../core/selectors.js";
import { state, update } from "../core/store.js";
import { button, choice, empty, exporter, problem, signButton, videoName } from "./parts.js";
import { previewing, still } from "./picture.js";

const DRAGGED = "application/x-timespot-moment";

/** How to save what is being typed in a field. It is that of the first letter, so it knows what the user saw then.
 * @type {WeakMap<Element, (value: string) => unknown>} */
const savers = new WeakMap();

/** Saved on Enter or on leaving it, and put back by Esc. @param {string} value @param {(value: string) => unknown} save @param {Props} props */
function editable(value, save, props) {
  const oninput = (/** @type {Event} */ event) => {
    if (!("typed" in fieldOf(event).dataset)) savers.set(fieldOf(event), save);
    fieldOf(event).dataset.typed = "";
  };
  const onblur = (/** @type {Event} */ event) => {
    const input = fieldOf(event);
    if ("typed" in input.dataset && input.value !== value) savers.get(input)?.(input.value);
    delete input.dataset.typed;
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Escape") fieldOf(event).value = value;
    if (event.key === "Enter" && !event.isComposing) onblur(event);
  };
  return h("input", { value, autocomplete: "off", oninput, onblur, onkeydown, ...props });
}

/** @param {Collection} collection @param {Kept} moment @param {number} place @returns {Props} */
function draggable(collection, moment, place) {
  return {
    ondragstart: (event) => event.dataTransfer?.setData(DRAGGED, moment.id),
    ondragover: (event) => event.dataTransfer?.types.includes(DRAGGED) && event.preventDefault(),
    ondrop: (event) => {
      const dragged = collection.moments.find(({ id }) => id === event.dataTransfer?.getData(DRAGGED));
      if (dragged) move(collection, dragged, place);
    },
  };
}

/** @param {Collection} collection @param {Kept} moment @param {number} place */
function row(collection, moment, place) {
  const [video, { moments }] = [videoOf(moment.content), collection];
  const remove = () => {
    focusSoon(...[place + 1, place - 1].map((n) => `#kept-${moments[n]?.id} .delete`), "#tab-kept");
    discard(collection, moment);
  };
  const watch = {
    class: "open",
    "aria-label": `Watch ${videoName(moment)}, ${times(moment)}`,
    ...previewing(video, moment),
  };
  return h(
    "li",
    { id: `kept-${moment.id}`, "aria-current": isWatched(moment), ...draggable(collection, moment, place) },
    h("span", { class: "grip", draggable: "true", title: "Drag to reorder", "aria-hidden": true }, "⠿"),
    button(still(video, (moment.start + moment.end) / 2), () => openMoment(moment), watch),
    h(
      "div",
      { class: "grow" },
      editable(moment.text, (text) => relabel(collection, moment, text), {
        "aria-label": `Label of moment ${place + 1}`,
        placeholder: "No label",
        maxlength: 2000,
      }),
      h(
        "p",
        { class: "when" },
        h("span", { class: "times" }, times(moment)),
        ` · ${length(moment)} · `,
        h("span", { title: moment.video }, videoName(moment)),
      ),
    ),
    h(
      "div",
      { class: "actions" },
      signButton("↑", "Move up", () => move(collection, moment, place - 1), { off: place === 0 }),
      signButton("↓", "Move down", () => move(collection, moment, place + 1), { off: place === moments.length - 1 }),
      signButton("×", "Remove", remove, { class: "delete" }),
    ),
  );
}

/** @param {Collection} collection */
function contents(collection) {
  const { moments, name } = collection;
  const total = length({ start: 0, end: moments.reduce((sum, { start, end }) => sum + end - start, 0) });
  const isPlaying = state.playback.through && state.playback.playing;
  const rows = moments.map((moment, place) =>
    memo(moment.id, [collection, state.library, isWatched(moment)], () => row(collection, moment, place)),
  );
  return [
    h(
      "div",
      { class: "row" },
      button(isPlaying ? "Stop" : "Play all", () => (isPlaying ? pause() : playThrough()), {
        id: "play-all",
        class: "primary",
      }),
      h(
        "p",
        { class: "grow when" },
        `${count(moments.length, "moment")} · ${total} · `,
        h("span", { id: "saved" }, state.edits.length || state.conflicts.length ? "Not saved yet" : "Saved"),
      ),
      exporter(
        moments.map((moment) => ({ ...moment, match: true })),
        name,
      ),
    ),
    problem("export"),
    h("ol", { id: "kept" }, rows),
  ];
}

/** @returns {View} */
export function keptPanel() {
  const [collection, all] = [currentCollection(), collections()];
  const start = () => {
    startCollection();
    focusSoon("#collection-name");
  };
  const naming = {
    id: "collection-name",
    class: "grow",
    "aria-label": "Name of the collection",
    maxlength: 200,
    onfocus: (/** @type {Event} */ e) => fieldOf(e).select(),
  };
  return [
    h(
      "div",
      { class: "row" },
      collection && editable(collection.name, (name) => rename(collection, name), { key: collection.id, ...naming }),
      collection &&
        all.length > 1 &&
        choice(
          all.map(({ id, name }) => [id, name]),
          collection.id,
          (id) => update({ collection: id }),
          { "aria-label": "Collection" },
        ),
      button("New collection", start),
      collection && button("Delete", () => deleteCollection(collection), { "aria-label": "Delete the collection" }),
    ),
    collection?.moments.length
      ? contents(collection)
      : empty(
          "Nothing kept here yet",
          h(
            "p",
            {},
            "Press Keep on a result, or correct its bounds. It stays in this collection, whatever you search for next.",
          ),
        ),
  ];
}
