// Where the process's memory is: one bar for each part, so that they can be compared and add up.
/** @import { BalanceRow, HeapReport } from "./data.js" */
import { max } from "d3-array";

import { element, section, styled, trendMark } from "./dom.js";
import { bytes, signed } from "./format.js";

/** @param {HeapReport} report */
export function balanceSection({ balance, balanceHeadline }) {
  const rows = balance.filter((row) => row.bytes_after > 0 || (row.bytes_before ?? 0) > 0);
  if (rows.length === 0) return undefined;
  const largest = max(rows, (row) => row.bytes_after) ?? 1;
  /** @param {BalanceRow} row */
  function draw({ name, bytes_before: before, bytes_after: after }) {
    return element(
      "li",
      {},
      element("span", {}, name),
      element("span", "track", styled(element("i", {}), { share: after / largest })),
      element("b", {}, bytes(after)),
      before !== undefined && trendMark(after - before, signed(after - before, bytes)),
    );
  }
  return section("balance", "Memory", balanceHeadline, element("ul", "card balance", ...rows.map(draw)));
}
