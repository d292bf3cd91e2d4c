// A map of the heap: each generation as a run of equal cells in address order, filled by what they hold.
/** @import { Cell, Generation, HeapReport } from "./data.js" */
import { sum } from "d3-array";

import { element, legend, section, styled } from "./dom.js";
import { bytes, counted, percent } from "./format.js";

/** @param {number} live @param {number} garbage @param {number} free */
const contents = (live, garbage, free) =>
  `${bytes(live)} live · ${bytes(garbage)} garbage · ${bytes(free)} free`;

/** @param {Cell} cell */
function drawCell([address, live, garbage, free]) {
  const size = Math.max(1, live + garbage + free);
  const node = element("i", { title: `From ${address}: ${contents(live, garbage, free)}` });
  return styled(node, { "live-share": live / size, "used-share": (live + garbage) / size });
}

/** @param {Generation} generation */
function drawGeneration({ name, regions, largestFree, cells }) {
  const [live, garbage, free] = [1, 2, 3].map((part) => sum(cells, (cell) => Number(cell[part])));
  const size = live + garbage + free;
  const fragmentation = free > 0 ? `${percent(free, size)} fragmented` : "no gaps";
  const largest = free > 0 ? ` · largest gap ${bytes(largestFree)}` : "";
  const summary = contents(live, garbage, free);
  return element(
    "div",
    "generation",
    element(
      "div",
      {},
      element("h3", {}, name, element("span", {}, bytes(size))),
      element("p", "dim", `${counted(regions, "region")} · ${fragmentation}`),
    ),
    element(
      "div",
      {},
      element("div", { class: "cells", role: "img", "aria-label": summary }, ...cells.map(drawCell)),
      element("p", "dim", summary + largest),
    ),
  );
}

/** @param {HeapReport} report */
export function generationsSection({ generations, cellBytes }) {
  if (generations.length === 0) return undefined;
  const colours = legend([
    ["live", "live"],
    ["garbage", "garbage"],
    ["free", "free"],
  ]);
  const scale = element("span", "dim", `One cell is ${bytes(cellBytes)}`);
  return section(
    "generations",
    "Generations",
    "The heap in address order. Free space between objects is fragmentation.",
    element("div", "card", element("div", "toolbar", scale, colours), ...generations.map(drawGeneration)),
  );
}
