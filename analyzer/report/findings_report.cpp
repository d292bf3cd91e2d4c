#include "analyzer/report/findings_report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "analyzer/report/wording.hpp"
#include "analyzer/text/escape.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMinEdgeColumn = 8;
constexpr std::size_t kMaxEdgeColumn = 56;

std::string sharingSentence(const Finding& finding) {
  return fmt::format("Also held by {}. This fix alone frees {}; with both, {}.",
                     fmt::join(finding.sharedWith, " and "), formatBytes(finding.bytesFreedAlone),
                     formatBytes(finding.bytesFreedTogether));
}

Json originJson(const Origin& origin) {
  return {{"method", origin.method},   {"file", origin.file},   {"line", origin.line},
          {"samples", origin.samples}, {"stack", origin.stack}, {"of_contents", origin.isOfContents}};
}

Json findingJson(const Finding& finding) {
  const bool isShared = !finding.sharedWith.empty();
  Json origins = Json::array();
  for (const Origin& origin : finding.origins) origins.push_back(originJson(origin));
  return {{"rule", finding.rule},
          {"severity", severityName(finding.severity)},
          {"holder", finding.holder},
          {"type", finding.type},
          {"count", finding.count},
          {"bytes", finding.bytes},
          {"native_bytes", finding.nativeBytes},
          {"native_bytes_growth", finding.nativeGrowth},
          {"example", finding.example == Address{} ? Json() : Json(toHex(finding.example))},
          {"path", pathJson(finding.path)},
          {"advice", adviceOf(finding)},
          {"fingerprint", finding.fingerprint()},
          {"evidence", evidenceOf(finding)},
          {"confidence", confidenceName(finding.confidence)},
          {"count_growth", finding.countGrowth},
          {"bytes_growth", finding.bytesGrowth},
          {"count_history", finding.countHistory},
          {"bytes_history", finding.bytesHistory},
          {"shared_with", finding.sharedWith},
          {"bytes_freed_alone", isShared ? finding.bytesFreedAlone : finding.bytes},
          {"bytes_freed_together", isShared ? finding.bytesFreedTogether : finding.bytes},
          {"allocated_at", std::move(origins)},
          {"code", finding.code},
          {"place", finding.place},
          {"state", finding.grounds ? Json(stateName(finding.grounds->verdict.state())) : Json()},
          {"bytes_per_minute", finding.grounds ? std::llround(finding.grounds->verdict.bytesPerMinute) : 0},
          {"observed_ms", finding.grounds ? finding.grounds->spanMs : 0},
          {"lives", finding.lives},
          {"dump", finding.dump}};
}

}  // namespace

RetentionPath abridged(RetentionPath path) {
  constexpr std::ptrdiff_t kLastSteps = 7;
  if (std::ssize(path) <= kLastSteps + 3) return path;
  const auto resume = path.end() - kLastSteps - 1;
  resume->edge = fmt::format("... {} steps", resume - path.begin());
  resume->hops = 1;
  path.erase(path.begin() + 1, resume);
  return path;
}

std::string indented(std::string_view lines, std::size_t spaces) {
  std::string text;
  for (std::size_t start = 0; start < lines.size();) {
    const std::size_t end = std::min(lines.find('\n', start), lines.size() - 1) + 1;
    text.append(spaces, ' ').append(lines.substr(start, end - start));
    start = end;
  }
  return text;
}

std::string pathText(const RetentionPath& path, std::size_t indent, const Style& style) {
  std::vector<std::string> edges;
  std::size_t width = kMinEdgeColumn;
  for (const PathStep& step : path) {
    edges.push_back((edges.empty() ? "" : "  ") + printable(step.edge));
    if (step.hops > 1) edges.back() += " (" + formatQuantity(step.hops, "hop") + ")";
    if (edges.back().size() <= kMaxEdgeColumn) width = std::max(width, edges.back().size());
  }
  const bool isOneChain = std::ranges::all_of(path, [](const PathStep& step) { return step.count == 1; });
  std::string text;
  for (std::size_t index = 0; index < path.size(); ++index) {
    const PathStep& step = path[index];
    const bool isLast = index + 1 == path.size();
    // The type of an overlong edge goes on a line of its own, in its column.
    if (edges[index].size() > width)
      text += fmt::format("{:{}}{}\n", "", indent, std::exchange(edges[index], ""));
    text += fmt::format("{:{}}{:{}}   {}", "", indent, edges[index], width,
                        printable(isLast ? step.type : shortTypeName(step.type)));
    if (step.count > 1) text += " x" + formatCount(step.count);
    if (isOneChain || isLast) text += style.dim((step.count > 1 ? ", e.g. " : " ") + toHex(step.address));
    text += "\n";
  }
  return text;
}

Json pathJson(const RetentionPath& path) {
  Json steps = Json::array();
  for (const PathStep& step : path) {
    steps.push_back({{"edge", step.edge},
                     {"type", step.type},
                     {"address", toHex(step.address)},
                     {"count", step.count},
                     {"hops", step.hops}});
  }
  return steps;
}

std::string findingDetails(const Finding& finding, const Style& style) {
  std::string text;
  const auto addLine = [&](const std::string& line) { text += line.empty() ? "" : printable(line) + "\n"; };
  for (const std::string& sentence : evidenceOf(finding)) addLine(sentence);
  text += pathText(abridged(finding.path), 2, style);
  for (const std::string& line : finding.code) addLine("  " + line);
  for (const Origin& origin : finding.origins) {
    const char* lead = origin.samples == 0 ? "Added in " : "Allocated in ";
    addLine((origin.isOfContents ? "What they hold was allocated in " : lead) + origin.method +
            (origin.file.empty() ? "" : fmt::format(" at {}:{}", origin.file, origin.line)));
  }
  if (!finding.sharedWith.empty()) addLine(sharingSentence(finding));
  addLine(adviceOf(finding));
  return text;
}

std::string findingFigures(const Finding& finding) {
  std::vector<std::string> figures;
  if (finding.bytesGrowth > 0) figures.push_back(formatBytesChange(finding.bytesGrowth));
  if (finding.nativeBytes * 10 > finding.bytes)
    figures.push_back((finding.nativeGrowth > 0 ? formatBytesChange(finding.nativeGrowth)
                                                : formatBytes(finding.nativeBytes)) +
                      " native");
  if (const std::string rate = finding.grounds ? rateOf(*finding.grounds) : ""; !rate.empty())
    figures.push_back(rate);
  if (finding.bytes != 0) figures.push_back("retains " + formatBytes(finding.bytes));
  return fmt::to_string(fmt::join(figures, ", "));
}

std::string findingsText(const std::vector<Finding>& findings, const Style& style) {
  std::string text;
  for (std::size_t index = 0; index < findings.size(); ++index) {
    const Finding& finding = findings[index];
    const std::string figures = findingFigures(finding);
    const std::string_view severity = severityName(finding.severity);
    text += fmt::format("{}{}. {}  {}  {}{}\n", index == 0 ? "" : "\n", index + 1,
                        finding.severity == Severity::Leak ? style.red(severity) : style.yellow(severity),
                        finding.rule, style.bold(printable(finding.holder)),
                        figures.empty() ? "" : "   " + figures);
    text += indented(findingDetails(finding, style), 3);
  }
  return text;
}

std::string findingsMarkdown(const std::vector<Finding>& findings) {
  std::string text;
  for (std::size_t index = 0; index < findings.size(); ++index) {
    const Finding& finding = findings[index];
    text += fmt::format("### {}. {}: {} ({})\n\n{}\n\n{}\n", index + 1, severityName(finding.severity),
                        markdownText(finding.holder), finding.rule, findingFigures(finding),
                        markdownBlock(findingDetails(finding)));
  }
  return text;
}

Json findingsJson(const std::vector<Finding>& findings) {
  Json array = Json::array();
  for (const Finding& finding : findings) array.push_back(findingJson(finding));
  return array;
}

Table findingsTable(const std::vector<Finding>& findings) {
  Table table{{{"severity", "Severity"},
               {"rule", "Rule"},
               {"holder", "Holder"},
               {"type", "Type"},
               {"count", "Count", Unit::Count},
               {"bytes", "Retains", Unit::Bytes},
               {"bytes_growth", "Growth", Unit::BytesChange},
               {"fingerprint", "Fingerprint"}}};
  for (const Finding& finding : findings) {
    table.rows.push_back({std::string(severityName(finding.severity)), finding.rule, finding.holder,
                          finding.type, finding.count, finding.bytes, finding.bytesGrowth,
                          finding.fingerprint()});
  }
  return table;
}

}  // namespace gcdump
