// What has been deleted in the last 30 days.
import { restoreDeleted } from "../actions/safekeeping.js";
import { h } from "../core/dom.js";
import { count, fileName, times } from "../core/format.js";
import { button } from "./parts.js";

const MOST_LISTED = 500;

/** What it is called, and what it is. @param {Deleted} item */
function described({ note, collection, position, step_list: list }) {
  if (note) return [note.text, `Note on ${fileName(note.video)}, ${times(note)}`];
  if (list) return [list.name, `List of ${count(list.steps.length, "step")}`];
  const { name = "", moments = [] } = collection ?? {};
  if (position === null || position === undefined) return [name, `Collection of ${count(moments.length, "moment")}`];
  return [moments[0].text || "No label", `From “${name}”: ${fileName(moments[0].video)}, ${times(moments[0])}`];
}

/** @param {Deleted} item @param {boolean} isBack */
function row(item, isBack) {
  const [name, what] = described(item);
  const when = new Date(item.at * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return h(
    "li",
    { key: item.id, class: "row" },
    h("div", { class: "grow" }, h("p", {}, name), h("p", { class: "when" }, `${what} · deleted ${when}`)),
    button(isBack ? "Restored" : "Restore", () => restoreDeleted(item), { off: isBack }),
  );
}

/** An empty collection is there only for undo. @param {Deleted[]} items @param {string[]} restored */
export function trashList(items, restored) {
  const listed = items.filter(({ collection }) => !collection || collection.moments.length);
  if (!listed.length) return h("p", { class: "remark" }, "It is empty.");
  return h(
    "ul",
    { id: "trash", class: "file-list" },
    listed.slice(0, MOST_LISTED).map((item) => row(item, restored.includes(item.id))),
    listed.length > MOST_LISTED && h("li", {}, `And ${listed.length - MOST_LISTED} that were deleted earlier.`),
  );
}
