// One card per finding, with its retention path drawn from the root down to what leaks.
/** @import { Finding, HeapReport, Step } from "./data.js" */
import { element, qualifiedName, section, styled, trendMark } from "./dom.js";
import { bytes, count, counted, signed } from "./format.js";

/** @param {string} role @param {number} depth @param {...import("./dom.js").Child} children */
const pathRow = (role, depth, ...children) => styled(element("li", role, ...children), { depth });

/** @param {Step} step */
const objectBox = (step) =>
  element("span", "box", qualifiedName(step.type), step.note !== "" && element("b", {}, step.note));

/** @param {Step[]} path */
function drawPath(path) {
  const root = pathRow("root", 0, element("span", "box", element("b", {}, "root"), path[0].via));
  const rows = path.map((step, index) =>
    pathRow(
      index === path.length - 1 ? "victim" : "step",
      index + 1,
      index > 0 && element("span", "via", step.via),
      objectBox(step),
    ),
  );
  const list = element("ol", { class: "path", "aria-label": "Retention path" }, root, ...rows);
  return styled(list, { steps: path.length });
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
