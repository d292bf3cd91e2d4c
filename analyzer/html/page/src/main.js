/** @import { Comparison, HeapReport } from "./data.js" */
import { balanceSection } from "./balance.js";
import { comparisonSection } from "./comparison.js";
import { findingsSection } from "./findings.js";
import { showPage } from "./frame.js";
import { generationsSection } from "./generations.js";
import { icicleSection } from "./icicle.js";
import { headline, subtitle, tiles } from "./overview.js";
import { trendSection } from "./trend.js";
import { typesSection } from "./types.js";

/** @type {HeapReport | Comparison} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

if (data.kind === "comparison") {
  showPage({ ...data, sections: [comparisonSection(data)] });
} else {
  const sections = [
    findingsSection,
    balanceSection,
    icicleSection,
    typesSection,
    generationsSection,
    trendSection,
  ];
  showPage({
    title: headline(data),
    subtitle: subtitle(data),
    warnings: data.warnings,
    overview: tiles(data),
    sections: sections.flatMap((build) => build(data) ?? []),
  });
}
