// Requests to the viewer's own server.
import { state } from "./store.js";

/** The server has answered, and said no. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status @param {string} kind */
  constructor(message, status, kind) {
    super(message);
    this.status = status;
    this.kind = kind;
  }
}

/** What is not in the route's path goes in the query. @template {Route} R @param {R} route @param {Given<R>} given */
export function address(route, given) {
  const fields = Object.entries(given).filter(([, value]) => value !== null && value !== undefined);
  const query = new URLSearchParams(fields.map(([name, value]) => [name, String(value)]));
  const path = route.split(" ")[1].replace(/{(\w+)}/g, (_, name) => {
    const value = query.get(name) ?? "";
    query.delete(name);
    return encodeURIComponent(value);
  });
  return `api/${path}${query.size ? `?${query}` : ""}`;
}

/** With its content in the address, no other library's video can be taken for it. @param {Video} video */
export const ofVideo = ({ id, content }) => ({ video: id, content });

/** @template {Route} R @param {R} route @param {Given<R>} given @param {Sent<R>} [body] @param {AbortSignal} [signal] */
async function request(route, given, body, signal) {
  const headers = new Headers({
    "Content-Type": body instanceof Blob ? "application/octet-stream" : "application/json",
  });
  if (state.status && route !== "GET status") headers.set("X-Timespot-Library", state.status.library);
  const options = { method: route.split(" ")[0], headers, body: body instanceof Blob ? body : JSON.stringify(body) };
  const keepalive = route === "DELETE jobs/{job}"; // it is also sent as the page is left
  const response = await fetch(address(route, given), { ...options, signal, keepalive }).catch(() => {
    throw new Error("The viewer did not answer. If it has stopped, start timespot serve again.");
  });
  if (response.ok) return response;
  const { detail, kind = "" } = await response.json().catch(() => ({}));
  const message = detail ?? "Something went wrong in the viewer. The window that started it says what.";
  throw new Refusal(message, response.status, kind);
}

/** The route's name says what it takes and gives, as the server's schema has it.
 * @template {Route} R @param {R} route @param {Given<R>} given @param {Sent<R>} [body] @param {AbortSignal} [signal]
 * @returns {Promise<Reply<R>>} */
export async function api(route, given, body, signal) {
  const text = await (await request(route, given, body, signal)).text();
  return text && JSON.parse(text);
}

/** @param {string} href @param {string} name */
export function save(href, name) {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

/** @template {Route} R @param {string} name @param {R} route @param {Given<R>} given @param {Sent<R>} [body] */
export async function download(name, route, given, body) {
  const response = await request(route, given, body);
  const href = URL.createObjectURL(await response.blob());
  save(href, name);
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return response;
}
