// The browser's storage, kept apart for each library.
import { state } from "./store.js";

/** A browser may allow no storage, or no more. The work is then only in the page.
 * @param {"sessionStorage" | "localStorage"} storage @param {string} part @param {unknown} [value] To write, and not read. */
export function stored(storage, part, value) {
  const key = `timespot-1-${state.status?.library}-${part}`;
  try {
    if (value === undefined) return JSON.parse(window[storage].getItem(key) ?? "null");
    window[storage].setItem(key, JSON.stringify(value));
  } catch {
    return null;
  }
}
