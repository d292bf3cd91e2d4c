// The verdict and the totals at the top of a heap report.
/** @import { Dump, HeapReport } from "./data.js" */
import { element, trendMark } from "./dom.js";
import { bytes, count, counted, duration, signed } from "./format.js";

/** @param {HeapReport} report */
export function headline({ leakCount: leaks, warningCount: warnings, program }) {
  const parts = [leaks > 0 && counted(leaks, "leak"), warnings > 0 && counted(warnings, "warning")];
  const verdict = parts.filter(Boolean).join(" and ") || "No findings";
  return program ? `${verdict} in ${program}` : verdict;
}

/** @param {HeapReport} report */
export function subtitle({ dumps, facts }) {
  const first = dumps[0];
  const last = dumps[dumps.length - 1];
  if (first === last) return [first.name, ...facts].join(" · ");
  const span = first.timeMs > 0 && last.timeMs > first.timeMs && duration(last.timeMs - first.timeMs);
  const extent = counted(dumps.length, "dump") + (span ? ` over ${span}` : "");
  return [`${first.name} → ${last.name}`, extent, ...facts].join(" · ");
}

/** @type {[label: string, figure: (dump: Dump) => number, format: (value: number) => string][]} */
const TILES = [
  ["Live heap", (dump) => dump.bytes, bytes],
  ["Live objects", (dump) => dump.objects, count],
  ["Committed", (dump) => dump.committed, bytes],
  ["Resident", (dump) => dump.resident, bytes],
];

/** @param {HeapReport} report */
export function tiles({ dumps }) {
  const last = dumps[dumps.length - 1];
  const known = TILES.filter(([, figure]) => figure(last) > 0);
  const items = known.map(([label, figure, format]) => {
    const change = figure(last) - figure(dumps[0]);
    const hasChange = dumps.length > 1 && figure(dumps[0]) > 0;
    return element(
      "div",
      {},
      element("dt", {}, label),
      element("dd", "figure", format(figure(last))),
      hasChange && element("dd", {}, trendMark(change, signed(change, format))),
    );
  });
  return element("dl", "tiles", ...items);
}
