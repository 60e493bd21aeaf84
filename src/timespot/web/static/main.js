// Ties the parts together: panels, the address bar and the keyboard.
import { $, action, complain, parameters } from "./common.js";
import { showLibrary } from "./library.js";
import { followTeaching, showNotes } from "./notes.js";
import { player } from "./player.js";
import { search, show, step } from "./results.js";
import { adjust, zoom } from "./timeline.js";

const tabs = [...document.querySelectorAll("nav button")];

function openPanel(name) {
  for (const tab of tabs) {
    tab.ariaCurrent = tab.dataset.panel === name;
    $(`${tab.dataset.panel}-panel`).hidden = tab.dataset.panel !== name;
  }
}

const SWITCHES = ["all", "closer"];

function searchOptions() {
  const switches = SWITCHES.map((id) => [id, $(id).checked || null]);
  return { video: $("scope").value, model: $("model").value, ...Object.fromEntries(switches) };
}

function remember() {
  const order = $("order").value === "time" ? "time" : "";
  const address = `?${parameters({ q: $("query").value.trim(), ...searchOptions(), order })}`;
  if (address !== location.search) history.pushState(null, "", address);
}

function run() {
  const query = $("query").value.trim();
  document.title = query ? `${query} – timespot` : "timespot";
  openPanel("results");
  return search(query, searchOptions());
}

function submit() {
  remember();
  return run();
}

function restore() {
  const saved = new URLSearchParams(location.search);
  $("query").value = saved.get("q") ?? "";
  for (const [id, key, fallback] of [["scope", "video", ""], ["model", "model", $("model").value], ["order", "order", "score"]]) {
    $(id).value = saved.get(key);
    if ($(id).selectedIndex < 0) $(id).value = fallback;
  }
  for (const id of SWITCHES) $(id).checked = saved.get(id) === "true";
  if ($("query").value) $("query").blur();
  return run();
}

for (const tab of tabs) tab.onclick = () => openPanel(tab.dataset.panel);
$("search").onsubmit = action(() => {
  $("query").blur(); // so that the single-key shortcuts work at once
  return submit();
});
for (const id of ["scope", "model", ...SWITCHES]) $(id).onchange = action(submit);
$("order").onchange = () => {
  remember();
  show();
};
$("use-model").onclick = action(async () => {
  await showLibrary();
  $("model").value = $("use-model").value;
  await submit();
});
onpopstate = action(restore);

const ANY_TIME = { "/": () => $("query").select(), j: () => step(1), k: () => step(-1) };
const WATCHING = {
  " ": () => player.toggle(),
  arrowleft: (event) => player.seek(player.time - (event.shiftKey ? 30 : 2)),
  arrowright: (event) => player.seek(player.time + (event.shiftKey ? 30 : 2)),
  i: () => adjust("start", player.time),
  o: () => adjust("end", player.time),
  "+": () => zoom(0.5),
  "-": () => zoom(2),
  a: () => $("accept").hidden || $("accept").click(),
  f: () => $("fullscreen").click(),
  m: () => $("mute").click(),
  n: () => $("note-text").focus(),
  r: () => $("replay").click(),
};
document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  if (key === "escape") event.target.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input:not([type=checkbox]), select")) return;
  if (key === " " && event.target.matches("button:not(.card), input")) return;
  const handler = ANY_TIME[key] ?? (player.id !== null && WATCHING[key]);
  if (!handler) return;
  event.preventDefault();
  handler(event);
};

let lost = false;
async function poll() {
  try {
    if (!document.hidden) await showLibrary();
    if (lost) complain("");
    lost = false;
  } catch (error) {
    lost = true;
    complain(error.message);
  }
  setTimeout(poll, 3000);
}

action(async () => {
  setTimeout(poll, 3000);
  const { videos } = await showLibrary();
  const searched = restore();
  if (!videos.length || !$("query").value) openPanel("library");
  await Promise.all([searched, showNotes(), followTeaching()]);
})();
