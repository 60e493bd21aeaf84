// Small pieces that several views share.
import { exportMoments, FORMATS } from "../actions/exporting.js";
import { dismiss } from "../actions/feedback.js";
import { fieldOf, h } from "../core/dom.js";
import { fileName } from "../core/format.js";
import { videoOf } from "../core/selectors.js";
import { state } from "../core/store.js";

/** One that is `off` keeps the focus, which a disabled one would lose.
 * @param {View} label @param {() => unknown} onclick @param {Props & { off?: unknown }} props */
export function button(label, onclick, { off = false, ...props } = {}) {
  return h(
    "button",
    { type: "button", "aria-disabled": off ? true : null, onclick: () => off || onclick(), ...props },
    label,
  );
}

/** For a button that a double click presses twice. */
export const REPEATS = { "data-repeats": true };

/** @param {View} sign @param {string} name @param {() => unknown} onclick @param {Props} props */
export const signButton = (sign, name, onclick, props = {}) =>
  button(sign, onclick, { "aria-label": name, title: name, ...props, class: `sign ${props.class ?? ""}` });

/** It does not toggle: a correction keeps its result, and a press that follows must not undo that.
 * @param {boolean} isKept @param {() => unknown} keep */
export const keepButton = (isKept, keep) => button(isKept ? "Kept" : "Keep", keep, { class: isKept ? "kept" : null });

const ICONS = {
  picture: "M3 5h18v14H3zM3 16l5-5 4 4 3-3 6 5M16 9h.01",
  replay: "M4 4v5h5M4.5 9A8 8 0 1 1 4.3 14",
  sound: "M4 9h4l5-4v14l-5-4H4zM17 8.5a5 5 0 0 1 0 7",
  muted: "M4 9h4l5-4v14l-5-4H4zM17 10l4 4M21 10l-4 4",
  undo: "M9 5 4 10l5 5M4 10h11a5 5 0 0 1 0 10h-3",
  redo: "m15 5 5 5-5 5M20 10H9a5 5 0 0 0 0 10h3",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  found: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M8 12.5l3 3 5-6",
  unsure: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M9.5 9.5a2.5 2.5 0 1 1 3.7 2.2c-.8.4-1.2 1-1.2 1.8M12 17h.01",
  absent: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M5.7 5.7l12.6 12.6",
  waiting: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.3 15.3 21 21",
  fullScreen: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
};

/** @param {keyof typeof ICONS} name */
export const icon = (name) =>
  h("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: ICONS[name] }));

/** @param {() => unknown} work @param {Props} props @param {View[]} children */
export function form(work, props, ...children) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    work();
  };
  return h("form", { ...props, onsubmit }, children);
}

/** @param {string} value @param {(value: string) => unknown} change @param {Props} props */
export const textField = (value, change, props) =>
  h("input", {
    value,
    maxlength: 2000,
    autocomplete: "off",
    oninput: (event) => change(fieldOf(event).value),
    ...props,
  });

/** @param {[string, string][]} options @param {string} value @param {(value: string) => unknown} change @param {Props} props */
export function choice(options, value, change, props = {}) {
  const items = options.map(([key, label]) => h("option", { key, value: key }, label));
  return h("select", { value, onchange: (event) => change(fieldOf(event).value), ...props }, items);
}

/** @param {string} label @param {View} control */
export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => unknown} change @param {Props} props */
export function checkbox(label, checked, change, props = {}) {
  const box = h("input", { type: "checkbox", checked, onchange: (event) => change(fieldOf(event).checked) });
  return h("label", { class: "check", ...props }, box, label);
}

/** @param {View} label @param {(file: File) => unknown} use @param {Props} props @param {string} [accept] */
export function fileButton(label, use, props, accept) {
  const onchange = (/** @type {Event} */ event) => {
    const input = fieldOf(event);
    if (input.files?.[0]) use(input.files[0]);
    input.value = "";
  };
  const choose = () => document.getElementById(`${props.id}-file`)?.click();
  return [
    button(label, choose, props),
    h("input", { id: `${props.id}-file`, type: "file", accept, hidden: true, onchange }),
  ];
}

/** The places whose problems this drawing of the page has shown. The tray takes the rest. @type {Set<string>} */
export const shownInPlace = new Set();

/** @param {string} place */
export function problem(place) {
  const found = state.problems[place];
  shownInPlace.add(place);
  if (!found) return null;
  return h(
    "div",
    {
      key: `problem ${place}`,
      class: "problem",
      role: "alert",
      mounted: (element) => element.scrollIntoView({ block: "nearest" }),
    },
    h("p", {}, found.message),
    found.retry && button("Try again", found.retry),
    signButton("×", "Dismiss", () => dismiss(place)),
  );
}

/** @param {string} text */
export const dialogTitle = (text) => h("h2", { id: "dialog-title" }, text);

/** @param {View[]} buttons */
export const dialogFooter = (...buttons) => [
  problem("dialog"),
  h("div", { class: "row foot" }, h("span", { class: "grow" }), buttons),
];

/** @param {string} title @param {View[]} rest */
export const empty = (title, ...rest) => h("div", { class: "empty" }, h("h2", {}, title), rest);

/** @param {number | null} value @param {string} label */
export const bar = (value, label) =>
  h("progress", { key: String(value === null), "aria-label": label, ...(value !== null && { value }) });

/** @param {Moment | Found} moment */
export const videoName = ({ content, video }) => videoOf(content)?.label ?? fileName(video);

/** @param {Parameters<typeof exportMoments>[0]} moments @param {string} title */
export function exporter(moments, title) {
  const format = () => /** @type {keyof typeof FORMATS} */ (Object(document.getElementById("format")).value);
  const options = Object.entries(FORMATS).map(([value, label]) => h("option", { value }, label));
  return form(
    () => exportMoments(moments, title, format()),
    { class: "joined" },
    h("select", { id: "format", "aria-label": "Export as" }, options),
    h("button", { id: "export" }, state.busy.export ? "Exporting…" : `Export ${moments.length}`),
  );
}

/** Arrow keys move between them.
 * @template {string} Name
 * @param {string} label @param {[Name, View][]} items @param {Name} current @param {(name: Name) => void} open */
export function tabs(label, items, current, open) {
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    const [name] = items[(items.findIndex(([each]) => each === current) + by + items.length) % items.length];
    open(name);
    document.getElementById(`tab-${name}`)?.focus();
  };
  const tab = (/** @type {[Name, View]} */ [name, title]) =>
    button(title, () => open(name), {
      id: `tab-${name}`,
      role: "tab",
      "aria-selected": name === current,
      tabindex: name === current ? 0 : -1,
    });
  return h("div", { class: "tabs", role: "tablist", "aria-label": label, onkeydown }, items.map(tab));
}
