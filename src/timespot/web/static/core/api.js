// Requests to the viewer's own server.
import { state } from "./store.js";

/** The server has answered, and said no. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {string} route @param {Record<string, unknown>} parameters */
export function address(route, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== null && value !== undefined);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return `api/${route}${given.length ? `?${query}` : ""}`;
}

/** With its content in the address, no other library's video can be taken for it.
 * @param {Video} video @param {string} route @param {Record<string, unknown>} parameters */
export const mediaAddress = (video, route, parameters = {}) =>
  address(`videos/${video.id}/${route}`, { ...parameters, content: video.content });

/** @param {string} method @param {string} url @param {unknown} [body] @param {AbortSignal} [signal] */
export async function request(method, url, body, signal) {
  const headers = new Headers({
    "Content-Type": body instanceof Blob ? "application/octet-stream" : "application/json",
  });
  if (state.status && url !== address("status")) headers.set("X-Timespot-Library", state.status.library);
  const sent = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(url, { method, headers, body: sent, signal }).catch(() => {
    throw new Error("The viewer did not answer. If it has stopped, start timespot serve again.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Refusal(
    detail ?? "Something went wrong in the viewer. The window that started it says what.",
    response.status,
  );
}

/**
 * @template Answer
 * @param {Parameters<typeof request>} call
 * @returns {Promise<Answer>}
 */
export async function api(...call) {
  return (await request(...call)).json();
}

/** @param {string} href @param {string} name */
export function save(href, name) {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

/** @param {string} name @param {Parameters<typeof request>} call */
export async function download(name, ...call) {
  const response = await request(...call);
  const href = URL.createObjectURL(await response.blob());
  save(href, name);
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return response;
}
