// Times, names and counts as people read and type them.

/** With tenths, unless they are zero: 4.5 is "0:04.5". @param {number} seconds */
export function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  const whole = Math.floor(tenths / 10);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (/** @type {number} */ part) => String(part).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}${tenths % 10 ? `.${tenths % 10}` : ""}`;
}

/** @param {{ start: number, end: number | null }} span */
export const times = ({ start, end }) => (end === null ? clock(start) : `${clock(start)} – ${clock(end)}`);

/** Of the bounds as they are shown, so that the figures add up. @param {Span} span */
export function length({ start, end }) {
  const seconds = (Math.round(end * 10) - Math.round(start * 10)) / 10;
  if (seconds < 60) return `${seconds} s`;
  const [whole, minutes] = [Math.round(seconds), Math.round(seconds / 60)];
  return whole < 3600
    ? `${Math.floor(whole / 60)} min ${whole % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** A time or two, such as "1:05" or "65 - 1:10.5". @param {string} typed */
export function parseTimes(typed) {
  const parts = typed
    .trim()
    .replaceAll(",", ".")
    .split(/\s*(?:[-–—]|to)\s*/);
  if (parts.length > 2 || !parts.every((part) => /^\d+(:[0-5]\d){0,2}(\.\d+)?$/.test(part))) {
    throw new Error("Write the time as 1:05, or a start and an end as 1:05-1:10.");
  }
  const [start, end = null] = parts.map((part) => part.split(":").reduce((sum, each) => sum * 60 + Number(each), 0));
  return { start, end };
}

/** As a clock on the spot showed it, whatever the browser's zone. @param {Intl.DateTimeFormatOptions} parts */
function onTheSpot(parts) {
  const { format } = new Intl.DateTimeFormat(undefined, { ...parts, timeZone: "UTC" });
  return (/** @type {string} */ iso) => format(new Date(`${iso.slice(0, 19)}Z`));
}

export const day = onTheSpot({ weekday: "short", day: "numeric", month: "short", year: "numeric" });

export const timeOfDay = onTheSpot({ timeStyle: "short" });

/** @param {string} iso */
export const isMidnight = (iso) => iso.slice(11, 19) === "00:00:00";

/** @param {string} iso */
export const dayAndTime = (iso) => (isMidnight(iso) ? day(iso) : `${day(iso)}, ${timeOfDay(iso)}`);

/** @param {number} number @param {string} thing */
export const count = (number, thing) => `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;

/** With single spaces, as the library stores a name. @param {string} name */
export const tidied = (name) => name.trim().replace(/\s+/g, " ");

/** Never 100% before the end. @param {number} share */
export const percent = (share) => `${Math.floor(share * 100)}%`;

/** @param {string} path */
export const fileName = (path) => path.split(/[\\/]/).findLast(Boolean) ?? path;

/** @param {string} path @param {string} folder */
export const liesIn = (path, folder) =>
  path !== folder && path.startsWith(folder) && /[\\/]/.test(path.slice(folder.length - 1, folder.length + 1));

/** For each path, as much of its end as tells it from the others. @param {string[]} paths */
export function shortNames(paths) {
  /** @type {Map<string, string>} */
  const names = new Map();
  let open = [...new Set(paths)];
  for (let depth = 1; open.length; depth++) {
    const ends = Map.groupBy(open, (path) => path.split(/[\\/]/).slice(-depth).join("/"));
    for (const [end, group] of ends) for (const path of group) names.set(path, end);
    open = [...ends.values()].flatMap((group) => (group.length > 1 && depth < 64 ? group : []));
  }
  return names;
}
