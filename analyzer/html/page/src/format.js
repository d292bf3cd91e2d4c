// Numbers and names, the way the text reports print them.

const BYTE_UNITS = ["B", "kB", "MB", "GB", "TB"];
const COUNT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

/** @param {number} value */
export const count = (value) => COUNT.format(value);

/** @param {number} value */
export function bytes(value) {
  let unit = 0;
  let scaled = value;
  for (; scaled >= 999.95 && unit < BYTE_UNITS.length - 1; ++unit) scaled /= 1000;
  return `${scaled.toFixed(unit === 0 ? 0 : 1)} ${BYTE_UNITS[unit]}`;
}

/** @param {number} value @param {(value: number) => string} format */
export function signed(value, format) {
  return (value < 0 ? "−" : "+") + format(Math.abs(value));
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  const share = whole === 0 ? 0 : (100 * part) / whole;
  if (share > 0 && share < 0.1) return "<0.1%";
  return `${share.toFixed(share > 0 && share < 10 ? 1 : 0)}%`;
}

/** @param {number} value @param {string} noun */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = milliseconds / 1000;
  if (seconds < 120) return `${count(Number(seconds.toPrecision(2)))} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** "List<Order>" for "System.Collections.Generic.List<Shop.Order>". @param {string} type */
export const shortName = (type) =>
  type.replace(/(?<![\p{L}\w`])(?:[\p{L}_][\p{L}\w`]*\.)+(?=[\p{L}_])/gu, "");
