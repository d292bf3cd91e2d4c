// Several runs side by side: one bar chart per measure.
/** @import { Comparison, Measure } from "./data.js" */
import { max } from "d3-array";
import { scaleLinear } from "d3-scale";

import { element, section, styled } from "./dom.js";

const COLOURS = 5;

/** @param {Measure} measure */
function barChart({ title, bars }) {
  const share = scaleLinear([0, max(bars, (bar) => bar.value) || 1], [0, 1]);
  const rows = bars.flatMap(({ label, value, text }, index) => [
    element("dt", {}, label),
    styled(element("dd", {}, element("span", "meter"), text), {
      share: share(value),
      meter: `var(--series-${index % COLOURS})`,
    }),
  ]);
  return element("figure", "card", element("h3", {}, title), element("dl", "bars", ...rows));
}

/** @param {Comparison} comparison */
export function comparisonSection({ measures }) {
  return section("measures", "Measures", "", element("div", "charts", ...measures.map(barChart)));
}
