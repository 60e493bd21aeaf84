// Views describe elements, and `render` makes the page match. Text only ever enters it as text nodes.

/** @typedef {{ node: Element | Text, tag: string, props: Props, inputs: unknown[] | null, children: Drawn }} Slot */
/** @typedef {Map<string, Slot>} Drawn */

const SVG_TAGS = new Set(["svg", "path"]);
const NOT_ATTRIBUTES = new Set(["key", "mounted", "drawn", "value", "checked"]);

/** @type {Drawn} */
let page = new Map();
/** @type {(() => unknown)[]} */
const afterwards = [];

/** @type {(tag: string, props?: Props, ...children: View[]) => Tag} */
export const h = (tag, props = {}, ...children) => ({ tag, props, children });

/**
 * A part that is drawn again only when one of its inputs is another.
 * @type {(key: string | number, inputs: unknown[], draw: () => Tag) => Memo}
 */
export const memo = (key, inputs, draw) => ({ key, inputs, draw });

/** @type {(first: unknown[], second: unknown[]) => boolean} */
export const areSame = (first, second) => first.length === second.length && first.every((v, n) => v === second[n]);

/** @param {() => unknown} work */
export function afterRender(work) {
  afterwards.push(work);
  queueMicrotask(() => queueMicrotask(catchUp)); // in case nothing is to be drawn
}

function catchUp() {
  for (const work of afterwards.splice(0)) work();
}

/** Focus the first of these that is in the page after the next drawing. @param {string[]} selectors */
export function focusSoon(...selectors) {
  afterRender(() => {
    const element = selectors.map((selector) => document.querySelector(selector)).find(Boolean);
    if (element instanceof HTMLElement) element.focus();
  });
}

/** @param {Event} event */
export const fieldOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget);

/** @param {Element} root @param {View} view */
export function render(root, view) {
  const trail = [];
  for (
    let at = document.activeElement;
    at instanceof HTMLElement && at !== root && root.contains(at);
    at = at.parentElement
  ) {
    trail.push(at);
  }
  page = patchChildren(root, page, view);
  catchUp();
  if (document.activeElement === document.body) refocus(trail.find((element) => element.isConnected));
}

/** The focus stays on what had it or, if that has gone, on what held that. Tab then goes on from there.
 * @param {HTMLElement | undefined} element */
function refocus(element) {
  if (element && element.tabIndex < 0 && !element.hasAttribute("tabindex")) {
    element.tabIndex = -1;
    element.addEventListener("blur", () => element.removeAttribute("tabindex"), { once: true });
  }
  element?.focus({ preventScroll: element.tabIndex < 0 });
}

/**
 * Without a key, a child is known by its place, in which those that are left out count too.
 * @param {View} view @param {string} place
 * @returns {Generator<[string, Tag | Memo | string]>}
 */
function* keyed(view, place) {
  if (Array.isArray(view)) {
    for (const [number, child] of view.entries()) yield* keyed(child, `${place}.${number}`);
  } else if (view) {
    const key = typeof view === "string" ? undefined : "draw" in view ? view.key : view.props.key;
    yield [key === undefined ? place : `=${key}`, view];
  }
}

/** @param {Element} parent @param {Drawn} before @param {View} view */
function patchChildren(parent, before, view) {
  /** @type {Drawn} */
  const after = new Map();
  for (const [key, child] of keyed(view, "")) after.set(key, patch(before.get(key), child));
  for (const [key, { node }] of before) if (after.get(key)?.node !== node) node.remove();
  let next = parent.firstChild;
  for (const { node } of after.values()) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
  return after;
}

/** @param {Slot | undefined} old @param {Tag | Memo | string} view @returns {Slot} */
function patch(old, view) {
  if (typeof view === "string") {
    const node = old?.node instanceof Text ? old.node : new Text();
    if (node.data !== view) node.data = view;
    return { node, tag: "", props: {}, inputs: null, children: new Map() };
  }
  if ("draw" in view) {
    return old?.inputs && areSame(old.inputs, view.inputs) ? old : { ...patch(old, view.draw()), inputs: view.inputs };
  }
  const { tag, props } = view;
  const reused = old?.tag === tag ? old : undefined;
  const node = /** @type {HTMLElement} */ (reused?.node ?? create(tag));
  setProps(node, reused?.props ?? {}, props);
  const children = patchChildren(node, reused?.children ?? new Map(), view.children);
  setValue(/** @type {HTMLInputElement} */ (node), reused?.props ?? {}, props);
  if (!reused && props.mounted) afterwards.push(() => props.mounted?.(node));
  if (props.drawn) afterwards.push(() => props.drawn?.(node));
  return { node, tag, props, inputs: null, children };
}

/** @param {string} tag */
function create(tag) {
  return SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

/** @param {HTMLElement} element @param {Props} before @param {Props} after */
function setProps(element, before, after) {
  for (const name of Object.keys({ ...before, ...after })) {
    const value = after[name];
    if (value === before[name] || NOT_ATTRIBUTES.has(name)) continue;
    if (name.startsWith("on")) {
      Object.assign(element, { [name]: value ? (/** @type {Event} */ e) => void Object(value)(e) : null });
    } else if (name === "style") {
      for (const key of Object.keys({ ...before.style, ...after.style })) {
        element.style.setProperty(key, after.style?.[key] ?? null);
      }
    } else if (value === null || value === undefined || (value === false && !name.startsWith("aria-"))) {
      element.removeAttribute(name);
    } else {
      element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : String(value));
    }
  }
}

/** What is being typed or chosen is left alone. @param {HTMLInputElement} field @param {Props} before @param {Props} after */
function setValue(field, before, after) {
  if ("checked" in after) field.checked = Boolean(after.checked);
  const isInUse = field === document.activeElement && (after.value === before.value || "typed" in field.dataset);
  if (!("value" in after) || isInUse) return;
  if (String(field.value) !== String(after.value) || !("value" in before)) field.value = String(after.value);
}
