// Notes, and teaching from them.
import { $, action, api, clock, element, fileName, request, toast } from "./common.js";
import { player } from "./player.js";
import { timeline } from "./timeline.js";
import { watch } from "./watch.js";

let noteAt = null; // where the video stood when the typing began
let resume = false;

function row(note) {
  const gone = note.video_id === null;
  const label = clock(note.start, 0) + (note.end === null ? "" : `–${clock(note.end, 0)}`);
  const moment = { ...note, end: note.end ?? note.start + 5 };
  const play = element("button", { disabled: gone, onclick: action(() => watch({ ...moment })) }, label);
  const text = element("input", { value: note.text, maxLength: 2000, ariaLabel: `Note at ${label}`, disabled: gone });
  text.onchange = action(async () => {
    note = await api(`notes/${note.id}`, "PUT", { ...note, text: text.value });
    toast("Note changed");
  });
  const remove = element("button", { ariaLabel: `Delete the note at ${label}`, title: "Delete" }, "×");
  remove.onclick = action(async () => {
    if (!confirm(`Delete the note “${note.text}”?`)) return;
    await request(`notes/${note.id}`, "DELETE");
    await showNotes();
  });
  return element("li", {}, play, text, remove);
}

export async function showNotes() {
  const notes = await api("notes");
  $("no-notes").hidden = notes.length > 0;
  $("notes").replaceChildren(...notes.flatMap((note, index) => {
    const name = fileName(note.video) + (note.video_id === null ? " (not in the library)" : "");
    const heading = element("li", { className: "heading quiet", title: note.video }, name);
    return note.video === notes[index - 1]?.video ? [row(note)] : [heading, row(note)];
  }));
}

async function save(note) {
  await api("notes", "POST", note);
  toast(`Note saved at ${clock(note.start)}`);
  await showNotes();
}

$("note-text").onfocus = () => {
  resume = player.playing;
  player.pause();
  if (!$("note-text").value) noteAt = { video_id: player.id, start: player.time };
};
$("note-form").onsubmit = action(async () => {
  await save({ ...noteAt, text: $("note-text").value });
  $("note-text").value = "";
  document.activeElement.blur();
  if (resume) player.play();
});
$("accept").onclick = action(() => {
  const { video_id, start, end } = timeline.selection;
  return save({ video_id, start, end, text: timeline.sentence });
});

export async function followTeaching(status) {
  status ??= await api("teach");
  const running = status.state === "running";
  $("teach").disabled = running;
  Object.assign($("teach-progress"), { hidden: !running, value: status.progress });
  $("teach-message").textContent = running ? "Teaching. You can go on searching meanwhile." : status.message;
  Object.assign($("use-model"), { hidden: !status.model, value: status.model });
  if (running) setTimeout(() => followTeaching().catch((error) => ($("teach-message").textContent = error.message)), 500);
}

$("teach").onclick = action(async () => followTeaching(await api("teach", "POST")));
