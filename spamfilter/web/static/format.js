// Numbers and times as the reader would write them.

const minus = (text) => text.replace("-", "−");

export const count = (number) => number.toLocaleString();
export const short = (number) => number.toLocaleString(undefined, { notation: "compact" });
export const plural = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const plain = (number) => minus(String(+number.toFixed(3)));

/** Scores and their points come rounded from the daemon, so that they read as the headers do. */
export function points(number, digits = 1) {
  const text = number.toFixed(digits);
  return +text === 0 ? (0).toFixed(digits) : minus(text);
}

export const signed = (number, digits = 1) =>
  (+number.toFixed(digits) > 0 ? "+" : "") + points(number, digits);

export function percent(part, whole) {
  if (!whole) return "–";
  const share = (100 * part) / whole;
  if (share > 0 && share < 0.01) return "<0.01%";
  if (share > 99 && share < 100) return `${Math.floor(share * 100) / 100}%`;
  return `${share < 1 ? +share.toFixed(2) : +share.toPrecision(2)}%`;
}

export function duration(seconds) {
  if (seconds == null) return "–";
  return seconds < 1 ? `${+(seconds * 1000).toPrecision(2)}\xa0ms` : `${+seconds.toPrecision(2)}\xa0s`;
}

export const bytes = (size) => `${(size / 1e6).toLocaleString(undefined, { maximumFractionDigits: 1 })} MB`;

const dated = (options) => (time) => new Date(time * 1000).toLocaleString(undefined, options);
export const clock = dated({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
export const day = dated({ month: "short", day: "numeric" });
export const moment = dated({ dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });
const exactClock = dated({ timeStyle: "medium", hourCycle: "h23" });

export function when(time) {
  return day(time) === day(Date.now() / 1000) ? exactClock(time) : `${day(time)}, ${clock(time)}`;
}

export function span(seconds) {
  for (const [size, unit] of [[86400, "day"], [3600, "hour"], [60, "minute"]]) {
    if (seconds >= size) return plural(Math.floor(seconds / size), unit);
  }
  return "under a minute";
}

export const ago = (time, now = Date.now() / 1000) => (now - time < 60 ? "just now" : `${span(now - time)} ago`);
