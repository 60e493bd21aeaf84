// The dialog in which a list is written under Runs, and its videos are ticked.
import { compare, DRAFT, leaveRunsDialog } from "../actions/runs.js";
import { canTakeSteps, deleteList, pasted } from "../actions/steps.js";
import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { fitting, runsOf, work } from "../core/selectors.js";
import { amend } from "../core/store.js";
import { button, checkbox, dialogFooter, dialogTitle, form, textField } from "./parts.js";
import { listFields } from "./steps.js";

const MOST_LISTED = 200;

/** @param {Extract<Dialog, { kind: "runs" }>} shown */
export function runsForm({ videos: ticked, filter }) {
  const list = work().lists.find(({ id }) => id === pasted(DRAFT).seen?.id);
  const runs = new Set(list ? runsOf(list).map(({ video }) => video) : []);
  const others = fitting(filter).filter((video) => canTakeSteps(video) && !runs.has(video));
  const listed = others.slice(0, MOST_LISTED);
  /** @param {Video[]} videos @param {boolean} isOn */
  const tick = (videos, isOn) => {
    const contents = videos.map(({ content }) => content);
    amend("dialog", { videos: [...ticked.filter((each) => !contents.includes(each)), ...(isOn ? contents : [])] });
  };
  const isTicked = (/** @type {Video} */ { content }) => ticked.includes(content);
  const remove = () => {
    if (list) deleteList(list);
    leaveRunsDialog();
  };
  return form(
    compare,
    {},
    dialogTitle(list ? "Steps and videos" : "A new list"),
    listFields(DRAFT, "Name of the list"),
    h(
      "div",
      { class: "row" },
      h("h3", {}, list ? "Add videos" : "Videos", ticked.length > 0 && h("small", {}, ` ${ticked.length} ticked`)),
      textField(filter, (typed) => amend("dialog", { filter: typed }), {
        type: "search",
        class: "grow",
        "aria-label": "Filter the videos",
        placeholder: "Name, folder or date",
        onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
      }),
    ),
    h(
      "ul",
      { class: "video-list", "aria-label": "Videos" },
      listed.length > 1 &&
        h(
          "li",
          {},
          checkbox(`All ${listed.length}`, listed.every(isTicked), (isOn) => tick(listed, isOn)),
        ),
      listed.map((video) =>
        h(
          "li",
          { key: video.content },
          checkbox(video.label, isTicked(video), (isOn) => tick([video], isOn)),
        ),
      ),
      !listed.length && h("li", { class: "when" }, `No ${runs.size ? "other " : ""}fully indexed video fits.`),
      others.length > listed.length &&
        h("li", { class: "when" }, `And ${count(others.length - listed.length, "other")}. Filter to reach them.`),
    ),
    dialogFooter(
      list && button("Delete the list", remove, { class: "quiet" }),
      button("Cancel", leaveRunsDialog),
      h("button", { class: "primary" }, "Place the steps"),
    ),
  );
}
