// How the question was understood, as filters that can be removed; and the controls that add others.
import { refine, refineUnderstood } from "../actions/searching.js";
import { address } from "../core/api.js";
import { fieldOf, focusSoon, h, memo } from "../core/dom.js";
import { day, dayAndTime, fileName, isMidnight, liesIn, shortNames, times } from "../core/format.js";
import { subject } from "../core/selectors.js";
import { state } from "../core/store.js";
import { button, checkbox, choice, field, signButton } from "./parts.js";
import { still } from "./picture.js";

/** @type {Record<string, string>} */
const ORDERS = { "": "Best first", first: "Earliest first", last: "Latest first" };
/** @type {Record<string, string>} */
const CHANNELS = {
  "": "Everything",
  picture: "The picture",
  speech: "Speech",
  screen: "Text on screen",
  notes: "Notes",
  descriptions: "The judge's descriptions",
};

/** @param {string} label @param {() => unknown} remove @param {View} [picture] */
function chip(label, remove, picture) {
  const removeAndStay = () => {
    remove();
    focusSoon(".chip button", "#panel");
  };
  return h("li", { class: "chip" }, picture, h("span", {}, label), signButton("×", `Remove: ${label}`, removeAndStay));
}

/** The end is not included. @param {Understanding} understood */
function period({ since, until }) {
  const dayBefore =
    until && isMidnight(until) ? new Date(Date.parse(`${until.slice(0, 10)}Z`) - 864e5).toISOString() : null;
  const [from, to] = [since && dayAndTime(since), dayBefore ? day(dayBefore) : until && dayAndTime(until)];
  if (from && to) return from === to ? `On ${from}` : `From ${from} to ${to}`;
  return from ? `Since ${from}` : `Up to ${to}`;
}

/** @param {Understanding} understood */
function aboutTime(understood) {
  const anchors = /** @type {const} */ (["after", "before"]).map((side) => {
    const [words, place] = [understood[side], understood[`${side}_moment`]];
    const where = place ? ` (${fileName(place.video)}, ${times(place)})` : "";
    return (
      words !== null &&
      chip(`${side === "after" ? "After" : "Before"} “${words}”${where}`, () => refineUnderstood({ [side]: null }))
    );
  });
  return [
    anchors,
    (understood.since || understood.until) &&
      chip(period(understood), () => refineUnderstood({ since: null, until: null })),
    understood.order !== "best" && chip(ORDERS[understood.order], () => refineUnderstood({ order: null })),
    understood.all && chip("Each occurrence", () => refineUnderstood({ all: false })),
  ];
}

/** When a search has failed, what was asked outright can still be taken back. */
function asAsked() {
  const labels = /** @type {const} */ ([
    ["after", "After"],
    ["before", "Before"],
    ["since", "Since"],
    ["until", "Up to"],
  ]);
  return labels.map(
    ([name, label]) => state.search[name] && chip(`${label} ${state.search[name]}`, () => refine({ [name]: null })),
  );
}

/** @param {"like" | "unlike"} side */
function examples(side) {
  return state.search[side].map((example) => {
    const remove = () => refine({ [side]: state.search[side].filter((other) => other !== example) });
    const word = side === "like" ? "Like" : "Not";
    if ("picture" in example) {
      return chip(
        `${word} this picture`,
        remove,
        h("span", { class: "still" }, h("img", { alt: "", src: address("GET pictures/{picture}", example) })),
      );
    }
    const video = state.library.byId.get(example.video_id) ?? null;
    return chip(
      `${word} ${video?.label ?? "a video"}, ${times(example)}`,
      remove,
      video?.there && still(video, (example.start + example.end) / 2),
    );
  });
}

export function chips() {
  const { search, answer, library, problems } = state;
  const understood = problems.search ? null : answer?.understood;
  const wasRead = understood && search.q !== subject();
  const items = [
    subject() && h("li", { class: "subject" }, `“${subject()}”`),
    understood ? aboutTime(understood) : asAsked(),
    examples("like"),
    examples("unlike"),
    search.video !== null &&
      chip(`In ${library.byId.get(search.video)?.label ?? "a video that has gone"}`, () => refine({ video: null })),
    search.folder && chip(`In ${fileName(search.folder)}`, () => refine({ folder: null })),
    search.in && chip(`Only ${(CHANNELS[search.in] ?? search.in).toLowerCase()}`, () => refine({ in: null })),
    search.closer && chip("A closer look", () => refine({ closer: false })),
    search.model && chip(`Model: ${search.model}`, () => refine({ model: null })),
    wasRead &&
      h(
        "li",
        {},
        button("Take my words as they are", () => refine({ literal: true }), { class: "link" }),
      ),
  ];
  return h("ul", { id: "filters", "aria-label": "Filters" }, items);
}

/** The library's folders, and all those in them that lead to a video. */
function subfolders() {
  const { videos, folders } = state.library;
  const found = new Set(state.search.folder ? [state.search.folder] : []);
  const isInside = (/** @type {string} */ inner) => folders.some(({ path }) => liesIn(inner, path));
  for (let { folder } of videos) {
    for (; isInside(folder) && !found.has(folder); folder = folder.replace(/[\\/]?[^\\/]*$/, "")) found.add(folder);
    found.add(folder);
  }
  return [...found].filter(Boolean).sort();
}

function scope() {
  const { search, library } = state;
  const paths = subfolders();
  const names = shortNames(paths);
  /** @type {[string, string][]} */
  const options = [["", "All videos"]];
  for (const path of paths) options.push([`folder ${path}`, `${names.get(path)}/`]);
  for (const { id, label, searchable } of library.videos) {
    if (searchable || id === search.video) options.push([`video ${id}`, label]);
  }
  const value = search.video !== null ? `video ${search.video}` : search.folder ? `folder ${search.folder}` : "";
  return choice(options, value, (chosen) => {
    const [, kind, which] = chosen.match(/^(\w+) (.*)$/s) ?? [];
    refine({ video: kind === "video" ? Number(which) : null, folder: kind === "folder" ? which : null });
  });
}

/** @param {"since" | "until"} name */
function date(name) {
  const onchange = (/** @type {Event} */ event) => {
    const { value, validity } = fieldOf(event);
    if (validity.valid) refine({ [name]: value || null }); // a year is typed digit by digit
  };
  const given = state.search[name] ?? "";
  return h("input", { type: "date", min: "1900-01-01", value: given.length === 10 ? given : "", onchange });
}

export function options() {
  const { search, library } = state;
  const useModel = (/** @type {string} */ name) => refine({ model: name === library.model ? null : name });
  return h(
    "details",
    { id: "options" },
    h("summary", {}, "Options"),
    h(
      "div",
      { class: "fields" },
      field("Videos", memo("scope", [library, search.video, search.folder], scope)),
      field(
        "Go by",
        choice(Object.entries(CHANNELS), search.in ?? "", (name) => refine({ in: name || null })),
      ),
      field(
        "Order",
        choice(Object.entries(ORDERS), search.order ?? "", (order) => refine({ order: order || null })),
      ),
      field("Since", date("since")),
      field("Until", date("until")),
      library.models.length > 1 &&
        field(
          "Model",
          choice(
            library.models.map((name) => [name, name]),
            search.model ?? library.model,
            useModel,
          ),
        ),
      checkbox("Each occurrence", search.all, (all) => refine({ all }), {
        title: "Join the fragments of one event, and list every event",
      }),
      checkbox("Look closer", search.closer, (closer) => refine({ closer }), {
        title: "For small and brief things. Takes up to half a minute.",
      }),
    ),
  );
}
