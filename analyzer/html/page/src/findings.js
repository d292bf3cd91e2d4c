// One card per finding, with its retention path drawn from the root down to what leaks.
/** @import { Finding, HeapReport, Step } from "./data.js" */
import { button, element, qualifiedName, section, styled, trendMark } from "./dom.js";
import { bytes, count, counted, signed } from "./format.js";

/** A longer path shows its root and its last steps, where the fix is, until it is unfolded. */
const MAX_UNFOLDED_STEPS = 6;
const LAST_STEPS = 3;

/** @param {Step} step */
const objectBox = (step) =>
  element("span", "box", qualifiedName(step.type), step.note !== "" && element("b", {}, step.note));

/** @param {Step[]} path */
function drawPath(path) {
  const list = element("ol", { class: "path", "aria-label": "Retention path", tabindex: "-1" });
  const root = element("li", "root", element("span", "box", element("b", {}, "root"), path[0].via));
  const rows = path.map((step, index) =>
    element(
      "li",
      index === path.length - 1 ? "victim" : "step",
      index > 0 && element("span", "via", step.via),
      objectBox(step),
    ),
  );
  /** @param {HTMLElement[]} shown */
  function show(shown) {
    list.replaceChildren(root, ...shown.map((row, depth) => styled(row, { depth })));
    return styled(list, { steps: shown.length });
  }
  if (path.length <= MAX_UNFOLDED_STEPS) return show(rows);
  const unfold = button(
    "box unfold",
    () => show(rows).focus(),
    `show ${path.length - LAST_STEPS} more steps`,
  );
  return show([element("li", "step", unfold), ...rows.slice(-LAST_STEPS)]);
}

/** @param {string} label @param {Node | string} value */
const figure = (label, value) => element("div", {}, element("dt", {}, label), element("dd", "figure", value));

/** @param {Finding} finding */
function cardHeader(finding) {
  const badges = element(
    "p",
    "badges",
    element("b", "severity", finding.severity),
    element("span", "rule", finding.rule),
  );
  const figures = element(
    "dl",
    "figures",
    finding.growth !== 0 && figure("Growth", trendMark(finding.growth, signed(finding.growth, bytes))),
    figure("Retains", bytes(finding.bytes)),
    finding.native > 0 && figure("Native", bytes(finding.native)),
    figure("Objects", count(finding.count)),
  );
  return element("header", {}, element("div", {}, badges, element("h3", {}, finding.holder)), figures);
}

/** @param {Finding} finding */
function explanation({ sentences, code, advice, example }) {
  return element(
    "div",
    "explanation",
    ...sentences.map((sentence) => element("p", {}, sentence)),
    code.length > 0 && element("pre", { tabindex: "0" }, code.join("\n")),
    element("p", "advice", element("b", {}, "Fix"), advice),
    example !== "" && element("p", "dim", "Trace one of them: ", element("code", {}, `gcroot ${example}`)),
  );
}

/** @param {Finding} finding */
function card(finding) {
  const body = element(
    "div",
    "body",
    finding.path.length > 0 && drawPath(finding.path),
    explanation(finding),
  );
  return element("article", `card finding ${finding.severity}`, cardHeader(finding), body);
}

/** @param {HeapReport} report */
export function findingsSection({ findings, leakCount, warningCount, verdict }) {
  const omitted = leakCount + warningCount - findings.length;
  return section(
    "findings",
    "Findings",
    findings.length > 0 ? "Worst first. Each path leads from a GC root to what it keeps alive." : "",
    ...findings.map(card),
    verdict !== "" && element("p", "card", verdict),
    findings.length + omitted === 0 &&
      verdict === "" &&
      element("p", "card empty", "No rule found a leak or a reason to warn."),
    omitted > 0 &&
      element("p", "dim", `${counted(omitted, "smaller finding")} left out. --format json has all.`),
  );
}
