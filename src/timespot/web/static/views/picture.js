// A still of a video, which plays a preview while the pointer or the focus rests on it.
import { isPlayable, playableAddress } from "../actions/player.js";
import { address, ofVideo } from "../core/api.js";
import { h } from "../core/dom.js";
import { whyAway } from "../core/selectors.js";
import { rounded } from "../core/spans.js";

const AT_ONCE = 3; // of a browser's six connections, so that a search never waits behind stills
const REST = 250; // milliseconds before a preview starts
const LONGEST_PREVIEW = 8;

/** Stills that are in view and not loaded yet. @type {Set<HTMLImageElement>} */
const waiting = new Set();
let loading = 0;

/** Ever more seldom, since the fault may be in the file. @param {HTMLImageElement} image */
function retry(image) {
  const tries = Number(image.dataset.tries ?? 0) + 1;
  image.dataset.tries = String(tries);
  setTimeout(() => image.isConnected && inView.observe(image), Math.min(60_000, 1500 * tries));
}

function loadStills() {
  for (const image of waiting) {
    if (loading >= AT_ONCE) return;
    waiting.delete(image);
    inView.unobserve(image);
    if (!image.isConnected) continue;
    loading++;
    const listening = new AbortController();
    const settle = (/** @type {Event} */ { type }) => {
      listening.abort();
      image.dataset.state = type;
      loading--;
      if (type === "error") retry(image);
      loadStills();
    };
    for (const type of ["load", "error"]) image.addEventListener(type, settle, listening);
    image.src = image.dataset.source ?? "";
  }
}

const inView = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) {
      waiting[isIntersecting ? "add" : "delete"](/** @type {HTMLImageElement} */ (target));
    }
    loadStills();
  },
  { rootMargin: "200px" },
);

const preview = Object.assign(document.createElement("video"), { muted: true, playsInline: true, ariaHidden: "true" });
let [timer, turn] = [0, 0];

function stopPreview() {
  clearTimeout(timer);
  turn++;
  preview.remove();
  preview.removeAttribute("src");
  preview.load();
}

/** @param {Element} host @param {Video} video @param {Span} span */
async function startPreview(host, video, { start, end }) {
  const own = turn;
  const direct = await isPlayable(video).catch(() => false);
  if (own !== turn) return;
  const span = { start, end: Math.min(end, start + LONGEST_PREVIEW) };
  const [from, to] = direct ? [span.start, span.end] : [0, span.end - span.start];
  preview.src = `${playableAddress(video, span, direct)}#t=${from}`;
  preview.onplaying = () => host.append(preview);
  preview.ontimeupdate = preview.onended = () => {
    if (!host.isConnected) return stopPreview();
    if (preview.currentTime < to && !preview.ended) return;
    preview.currentTime = from;
    preview.play().catch(() => {});
  };
  preview.play().catch(() => {});
}

/** For the control that holds a `still`. @param {Video | null} video @param {Span} span @returns {Props} */
export function previewing(video, span) {
  const begin = (/** @type {Event} */ event) => {
    const host = /** @type {Element} */ (event.currentTarget).querySelector(".still");
    stopPreview();
    if (host && video?.there && !video.only_words) timer = setTimeout(startPreview, REST, host, video, span);
  };
  const wantsMotion = () => !matchMedia("(prefers-reduced-motion: reduce)").matches;
  return {
    onpointerenter: (event) => event.pointerType === "mouse" && begin(event),
    onfocus: (event) =>
      /** @type {Element} */ (event.target).matches(":focus-visible") && wantsMotion() && begin(event),
    onpointerleave: stopPreview,
    onpointerdown: stopPreview,
    onkeydown: stopPreview,
    onblur: stopPreview,
  };
}

/** @param {Video | null} video @param {number} time @param {View[]} overlays */
export function still(video, time, ...overlays) {
  const source = video?.there
    ? address("GET videos/{video}/thumbnail", { ...ofVideo(video), time: rounded(time) })
    : "";
  const image = h("img", {
    key: source,
    alt: "",
    draggable: "false",
    "data-source": source,
    mounted: (element) => inView.observe(element),
  });
  return h("span", { class: "still" }, source ? image : h("span", { class: "away" }, whyAway(video)), overlays);
}
