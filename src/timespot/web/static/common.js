// Helpers for the page and the API. Text only ever enters the page as text nodes.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function clock(seconds, decimals = 1) {
  const whole = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const rest = (whole % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
export const fileName = (path) => path.split(/[\\/]/).pop();

export function parameters(values) {
  return new URLSearchParams(Object.entries(values).filter(([, value]) => value !== "" && value != null));
}

export async function request(route, method = "GET", body = undefined) {
  const options = { method, headers: { "Content-Type": "application/json" }, body: body && JSON.stringify(body) };
  const response = await fetch(`api/${route}`, options).catch(() => {
    throw new Error("The viewer has stopped. Run timespot serve again.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The viewer failed (${response.status}). Its terminal says why.`);
}

export const api = async (...call) => (await request(...call)).json();

export async function download(name, ...call) {
  const href = URL.createObjectURL(await (await request(...call)).blob());
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function complain(message) {
  Object.assign($("alert"), { textContent: message, hidden: !message });
}

/** An event handler whose failure is shown to the user. */
export const action = (handler) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  complain("");
  try {
    await handler(event);
  } catch (error) {
    complain(error.message);
  }
};

let toastTimer;
export function toast(message) {
  Object.assign($("toast"), { textContent: message, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), 2500);
}
