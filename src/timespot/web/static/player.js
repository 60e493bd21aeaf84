// Plays a video in its own seconds, whether from the file itself or from converted pieces of it.
import { $, api, clamp, complain } from "./common.js";

const PIECE = 20; // seconds converted at a time
const video = $("video");

class Player extends EventTarget {
  id = null;
  duration = 0;
  #direct = true;
  #piece = null;
  #wanted = null; // the time to go to once the source has loaded
  #stopAt = Infinity;
  #playing = false;
  #opening = 0;

  constructor() {
    super();
    video.onloadedmetadata = () => this.#loaded();
    video.onerror = () => this.#failed();
    video.onended = () => this.#ended();
    video.ontimeupdate = () => this.#moved();
    video.onplay = () => this.#follow();
    video.onpause = () => video.ended || this.#wanted !== null || this.#setPlaying(false);
    video.onclick = () => this.toggle();
  }

  get time() {
    return this.#wanted ?? (this.#piece ?? 0) + video.currentTime;
  }

  get playing() {
    return this.#playing;
  }

  /** Resolves to false if another video was opened meanwhile. */
  async open(id) {
    const turn = ++this.#opening;
    if (id === this.id) return true;
    const details = await api(`videos/${id}`);
    if (turn !== this.#opening) return false;
    this.pause();
    [this.id, this.duration, this.#direct, this.#piece] = [id, details.duration, details.playable, null];
    return true;
  }

  seek(time, stopAt = Infinity) {
    time = clamp(time, 0, Math.max(0, this.duration - 0.01));
    this.#stopAt = stopAt;
    const piece = this.#direct ? 0 : Math.floor(time / PIECE) * PIECE;
    if (piece !== this.#piece) {
      [this.#piece, this.#wanted] = [piece, time];
      $("screen-message").textContent = this.#direct ? "Loading…" : "Converting a preview…";
      video.src = this.#source(piece);
    } else if (this.#wanted !== null) {
      this.#wanted = time;
    } else {
      video.currentTime = time - piece;
    }
    this.#tell();
  }

  play(from, until) {
    if (from !== undefined) this.seek(from, until);
    else if (this.time >= this.duration - 0.05) this.seek(0);
    this.#setPlaying(true);
    if (this.#wanted === null) video.play().catch(() => {});
  }

  pause() {
    this.#setPlaying(false);
    video.pause();
  }

  toggle() {
    if (this.id === null) return;
    if (this.#playing) this.pause();
    else this.play();
  }

  #source(piece) {
    return `api/videos/${this.id}/${this.#direct ? "media" : `preview?start=${piece}&end=${piece + PIECE}`}`;
  }

  #loaded() {
    $("screen-message").textContent = "";
    video.currentTime = this.#wanted - this.#piece;
    this.#wanted = null;
    if (this.#playing) this.play();
    const next = this.#piece + PIECE;
    if (!this.#direct && next < this.duration) fetch(this.#source(next), { headers: { Range: "bytes=0-0" } }).catch(() => {});
  }

  #failed() {
    const time = this.time;
    this.#piece = null;
    if (this.#direct) {
      this.#direct = false;
      this.seek(time, this.#stopAt);
    } else {
      this.pause();
      $("screen-message").textContent = "This part cannot be played. Download the clip, or choose another.";
      api(`videos/${this.id}`).catch((error) => complain(error.message));
    }
  }

  #ended() {
    const next = this.#piece + PIECE;
    if (!this.#direct && next < Math.min(this.duration - 0.01, this.#stopAt)) this.play(next, this.#stopAt);
    else this.pause();
  }

  #moved() {
    if (this.time >= this.#stopAt) {
      this.#stopAt = Infinity;
      this.pause();
    }
    this.#tell();
  }

  #follow() {
    this.#moved(); // timeupdate alone comes too seldom to stop on the frame
    if (!video.paused) requestAnimationFrame(() => this.#follow());
  }

  #setPlaying(playing) {
    this.#playing = playing;
    this.#tell();
  }

  #tell() {
    this.dispatchEvent(new Event("change"));
  }
}

export const player = new Player();
