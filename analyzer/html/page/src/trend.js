// Line charts of growth over the dumps: the heap, what each finding retains, and the types that grew most.
/** @import { Dump, HeapReport, Series } from "./data.js" */
import { extent, range } from "d3-array";
import { axisBottom, axisLeft } from "d3-axis";
import { scaleLinear } from "d3-scale";
import { create } from "d3-selection";
import { line } from "d3-shape";

import { element, legend, section } from "./dom.js";
import { bytes, duration, shortName, signed } from "./format.js";

const WIDTH = 540;
const HEIGHT = 230;
const MARGIN = { top: 12, right: 26, bottom: 26, left: 66 };
const MAX_SERIES = 5;

/** By time where every dump has one, else by position. @param {Dump[]} dumps */
function timeline(dumps) {
  const isTimed = dumps.every(({ timeMs }, index) => timeMs > (index > 0 ? dumps[index - 1].timeMs : 0));
  const positions = isTimed ? dumps.map((dump) => dump.timeMs - dumps[0].timeMs) : range(1, dumps.length + 1);
  const scale = scaleLinear([positions[0], positions[dumps.length - 1]], [MARGIN.left, WIDTH - MARGIN.right]);
  const axis = axisBottom(scale)
    .tickValues(scale.ticks(5).filter(Number.isInteger))
    .tickFormat((value) => (isTimed ? duration(Number(value)) : `#${value}`))
    .tickSize(0)
    .tickPadding(10);
  return { xs: positions.map(scale), axis };
}

/** @param {string} title @param {Dump[]} dumps @param {Series[]} allSeries */
function lineChart(title, dumps, allSeries) {
  const series = allSeries.slice(0, MAX_SERIES);
  const { xs, axis } = timeline(dumps);
  const changes = series.map(({ values }) => values.map((value) => value - values[0]));
  const [lowest = 0, highest = 0] = extent(changes.flat());
  const y = scaleLinear([lowest, Math.max(highest, lowest + 10)], [HEIGHT - MARGIN.bottom, MARGIN.top]).nice(
    4,
  );
  const grid = axisLeft(y)
    .ticks(4)
    .tickFormat((value) => (value === 0 ? "0" : signed(Number(value), bytes).replace(".0", "")))
    .tickSize(MARGIN.left + MARGIN.right - WIDTH)
    .tickPadding(8);

  const svg = create("svg").attr("viewBox", `0 0 ${WIDTH} ${HEIGHT}`).attr("role", "img");
  svg.attr("aria-label", title);
  svg.append("g").attr("transform", `translate(${MARGIN.left},0)`).call(grid);
  svg
    .append("g")
    .attr("transform", `translate(0,${HEIGHT - MARGIN.bottom})`)
    .call(axis);
  series.forEach(({ name, values }, index) => {
    const group = svg.append("g").attr("class", "series").style("color", `var(--series-${index})`);
    group.append("path").attr("d", line()(changes[index].map((value, dump) => [xs[dump], y(value)])));
    values.forEach((value, dump) => {
      const dot = group
        .append("circle")
        .attr("cx", xs[dump])
        .attr("cy", y(changes[index][dump]))
        .attr("r", 3.5);
      dot.append("title").text(`${name} in ${dumps[dump].name}: ${bytes(value)}`);
    });
  });
  const names = legend(
    series.map(({ name, values }, index) => [
      `series-${index}`,
      `${name}: ${bytes(values[0])} → ${bytes(values[values.length - 1])}`,
    ]),
  );
  return element("figure", "card", element("h3", {}, title), svg.node() ?? undefined, names);
}

/** @param {HeapReport} report */
export function trendSection({ dumps, findings, growingTypes, isComparable }) {
  if (!isComparable) return undefined;
  const heap = { name: "Live heap", values: dumps.map((dump) => dump.bytes) };
  const leaks = findings
    .filter((finding) => finding.series.length === dumps.length)
    .map((finding) => ({ name: finding.holder, values: finding.series }));
  const types = growingTypes.map(({ name, values }) => ({ name: shortName(name), values }));
  return section(
    "trend",
    "Trend",
    "Growth since the first dump. A leak keeps climbing; a cache or a pool levels off.",
    element(
      "div",
      "charts",
      lineChart("The heap, and what the findings retain", dumps, [heap, ...leaks]),
      types.length > 0 && lineChart("The types that grew most", dumps, types),
    ),
  );
}
