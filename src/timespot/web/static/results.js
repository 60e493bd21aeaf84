// Searching, and the cards that come of it.
import { $, action, api, clock, download, element, fileName, parameters } from "./common.js";
import { timeline } from "./timeline.js";
import { watch } from "./watch.js";

const PAGE = 12;
let current = null;
let latest = 0;

export async function search(query, options, top = PAGE) {
  const turn = ++latest;
  current = null;
  show();
  $("status").textContent = query ? (options.closer ? "Looking closer…" : "Searching…") : "Type a sentence above to find its moment.";
  if (!query) return;
  try {
    const { moments, messages } = await api(`search?${parameters({ q: query, ...options, top })}`);
    if (turn !== latest) return;
    moments.forEach((moment) => (moment.pictured = (moment.start + moment.end) / 2));
    current = { query, options, model: options.model, top, moments };
    const found = moments.some((moment) => moment.match);
    if (moments.length && !found) messages.push("Only weak matches. The first may still be right; if not, describe what the camera would see.");
    $("status").textContent = messages.join(" ") || (moments.length ? "" : "Nothing was found.");
    show();
  } catch (error) {
    if (turn === latest) $("status").textContent = error.message;
  }
}

function ordered() {
  const byTime = (a, b) => a.video.localeCompare(b.video, undefined, { numeric: true }) || a.start - b.start;
  const moments = current?.moments ?? [];
  return $("order").value === "time" ? moments.toSorted(byTime) : moments;
}

const times = (moment) => `${clock(moment.start, 0)} – ${clock(moment.end, 0)} · ${(moment.end - moment.start).toFixed(1)} s`;

const CITING = { speech: "Said", screen: "Shown", notes: "Note" };

// The words that a moment owes most to, if any.
function why(moment) {
  const texts = moment.evidence.filter((each) => each.channel in CITING).map((each) => `${CITING[each.channel]}: “${each.text}”`);
  return texts.slice(0, 1).map((text) => element("span", { className: "why quiet", title: texts.join("\n") }, text));
}

function card(moment) {
  const src = `api/videos/${moment.video_id}/thumbnail?time=${moment.pictured.toFixed(2)}`;
  const strength = element("progress", { value: moment.score, ariaLabel: "Strength" });
  const button = element("button", { className: "card", title: moment.video, ariaCurrent: moment === timeline.selection },
    element("img", { loading: "lazy", alt: "", src }),
    element("span", {},
      element("strong", {}, times(moment)),
      element("span", { className: "name quiet" }, fileName(moment.video)),
      ...why(moment),
      element("span", { className: "strength quiet" }, strength, `${Math.round(100 * moment.score)}%`)));
  button.moment = moment;
  button.onclick = action(() => {
    for (const other of cards()) other.ariaCurrent = other === button;
    return watch(moment, current);
  });
  return element("li", {}, button);
}

const cards = () => [...document.querySelectorAll(".card")];

export function show() {
  const moments = ordered();
  $("matches").replaceChildren(...moments.filter((moment) => moment.match).map(card));
  $("weak").replaceChildren(...moments.filter((moment) => !moment.match).map(card));
  $("weak-heading").hidden = !$("weak").children.length;
  $("result-tools").hidden = !moments.length;
  $("more").hidden = moments.length !== current?.top || Boolean(current.options.all);
}

export function step(by) {
  const all = cards();
  const next = all[all.findIndex((button) => button.ariaCurrent === "true") + by];
  next?.focus();
  next?.click();
}

timeline.onAdjust = () => {
  for (const button of cards()) button.querySelector("strong").textContent = times(button.moment);
};
$("more").onclick = () => search(current.query, current.options, 2 * current.top);
for (const format of ["csv", "otio"]) {
  $(`export-${format}`).onclick = action(() => {
    const moments = ordered();
    const matches = moments.filter((moment) => moment.match);
    // A table can mark the weak ones; a timeline cannot, so it leaves them out if there are others.
    const body = { query: current.query, format, moments: format === "otio" && matches.length ? matches : moments };
    return download(`moments.${format}`, "export", "POST", body);
  });
}
