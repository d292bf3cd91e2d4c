#include "analyzer/html/heap_page.hpp"

#include "analyzer/html/page_parts.hpp"
#include "analyzer/inspect/balance_report.hpp"
#include "analyzer/inspect/ledger_report.hpp"
#include "analyzer/report/findings_report.hpp"
#include "analyzer/report/wording.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxFindingsBytes = 600'000;

nlohmann::json drawnPath(const RetentionPath& path) {
  auto steps = nlohmann::json::array();
  for (const PathStep& step : path) {
    const std::string hops = step.hops > 1 ? " (" + formatQuantity(step.hops, "hop") + ")" : "";
    steps.push_back({{"via", step.edge + hops},
                     {"type", &step == &path.back() ? step.type : shortTypeName(step.type)},
                     {"note", step.count > 1 ? "×" + formatCount(step.count) : ""}});
  }
  return steps;
}

/// The text report's sentences, without the parts that the page draws itself.
std::vector<std::string> sentencesOf(Finding finding) {
  finding.path.clear();
  finding.code.clear();
  finding.advice.clear();
  const std::string text = findingDetails(finding);
  std::vector<std::string> sentences;
  for (std::size_t start = 0; start < text.size(); start += sentences.back().size() + 1) {
    sentences.push_back(text.substr(start, text.find('\n', start) - start));
  }
  return sentences;
}

nlohmann::json findingsPart(const std::vector<Finding>& findings) {
  BoundedList cards(kMaxFindingsBytes);
  for (const Finding& finding : findings) {
    cards.add({{"rule", finding.rule},
               {"severity", severityName(finding.severity)},
               {"holder", finding.holder},
               {"count", finding.count},
               {"bytes", finding.bytes},
               {"native", finding.nativeBytes},
               {"growth", finding.bytesGrowth + finding.nativeGrowth},
               {"sentences", sentencesOf(finding)},
               {"code", finding.code},
               {"advice", adviceOf(finding)},
               {"example", finding.example == Address{} ? "" : toHex(finding.example)},
               {"path", drawnPath(finding.path)},
               {"series", finding.sizeHistory()}});
  }
  const auto leaks = std::ranges::count(findings, Severity::Leak, &Finding::severity);
  return {{"findings", cards.items()}, {"leakCount", leaks}, {"warningCount", std::ssize(findings) - leaks}};
}

nlohmann::json dumpsOf(const Series& series) {
  auto dumps = nlohmann::json::array();
  for (std::size_t index = 0; index < series.summaries.size(); ++index) {
    const Summary& summary = series.summaries[index];
    const std::string& path = series.names[index];
    dumps.push_back({{"name", path.substr(path.rfind('/') + 1)},
                     {"timeMs", summary.process.dumpTimeMs},
                     {"objects", summary.totals.liveCount},
                     {"bytes", summary.totals.liveBytes},
                     {"committed", summary.process.committedBytes},
                     {"resident", summary.process.residentBytes}});
  }
  return dumps;
}

std::vector<std::string> factsOf(const ProcessInfo& process) {
  std::vector<std::string> facts;
  if (!process.runtimeVersion.empty()) facts.push_back(".NET " + process.runtimeVersion);
  if (process.isServerGc) facts.emplace_back("server GC");
  if (process.pid != 0) facts.push_back("pid " + std::to_string(process.pid));
  return facts;
}

}  // namespace

std::string renderHtml(const Series& series, const Diagnosis& diagnosis) {
  nlohmann::json data = {{"kind", "heap"},
                         {"program", series.after().process.program},
                         {"facts", factsOf(series.after().process)},
                         {"warnings", diagnosis.warnings},
                         {"verdict", conclusionOf(series, diagnosis)},
                         {"isComparable", series.isComparable},
                         {"dumps", dumpsOf(series)}};
  const bool hasBalance = diagnosis.balance.measure != Balance::Measure::Objects;
  data["balance"] =
      hasBalance ? nlohmann::json(balanceTable(diagnosis.balance).json()) : nlohmann::json::array();
  data["balanceHeadline"] = hasBalance ? balanceHeadline(diagnosis.balance) : "";
  data.update(findingsPart(diagnosis.findings));
  data.update(iciclePart(series));
  data.update(typesPart(series));
  data.update(generationsPart(series.last));
  return pageShowing(std::move(data));
}

}  // namespace gcdump
