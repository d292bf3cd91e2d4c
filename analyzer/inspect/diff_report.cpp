#include "analyzer/inspect/diff_report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analyzer/history/type_changes.hpp"
#include "analyzer/inspect/balance_report.hpp"
#include "analyzer/inspect/ledger_report.hpp"
#include "analyzer/report/findings_report.hpp"
#include "analyzer/text/escape.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

void addIdentity(Table& table, const std::vector<TypeChange>& changes, std::size_t column) {
  if (changes.empty() || !changes.front().survived) return;
  const auto at = static_cast<std::ptrdiff_t>(column);
  table.headings.insert(
      table.headings.begin() + at,
      {{"new", "New", Unit::Count}, {"survived", "Survived", Unit::Count}, {"freed", "Freed", Unit::Count}});
  for (std::size_t row = 0; row < changes.size(); ++row) {
    const TypeChange& change = changes[row];
    const std::uint64_t survived = change.survived.value_or(0);
    table.rows[row].insert(table.rows[row].begin() + at,
                           {change.countAfter - survived, survived, change.countBefore - survived});
  }
}

Table typesForScripts(const std::vector<TypeChange>& changes) {
  Table table{{{"name"}, {"count_before"}, {"count_after"}, {"bytes_before"}, {"bytes_after"}}};
  for (const TypeChange& change : changes) {
    table.rows.push_back(
        {change.name, change.countBefore, change.countAfter, change.bytesBefore, change.bytesAfter});
  }
  addIdentity(table, changes, table.headings.size());
  return table;
}

/// The `top` largest changes in either direction, and one row for the rest so that the columns add up.
Table typesForReading(const std::vector<TypeChange>& all, std::size_t top) {
  const auto growth = [](const TypeChange& change) {
    return changeBetween(change.bytesBefore, change.bytesAfter);
  };
  std::vector<TypeChange> changes = all;
  const auto unchanged = std::stable_partition(changes.begin(), changes.end(), [&](const TypeChange& change) {
    return growth(change) != 0 || change.countBefore != change.countAfter;
  });
  std::stable_sort(changes.begin(), unchanged, [&](const TypeChange& one, const TypeChange& other) {
    return std::abs(growth(one)) > std::abs(growth(other));
  });
  const std::size_t shown = std::min<std::size_t>(unchanged - changes.begin(), top == 0 ? SIZE_MAX : top);
  TypeChange rest{"(" + formatQuantity(changes.size() - shown, "other type") + ")"};
  for (const TypeChange& change : std::span(changes).subspan(shown)) {
    rest.countBefore += change.countBefore;
    rest.countAfter += change.countAfter;
    rest.bytesBefore += change.bytesBefore;
    rest.bytesAfter += change.bytesAfter;
    if (change.survived) rest.survived = rest.survived.value_or(0) + *change.survived;
  }
  changes.resize(shown);
  std::ranges::stable_sort(changes, std::greater{}, growth);
  if (shown < all.size()) changes.push_back(std::move(rest));

  Table table{{{"", "Growth", Unit::BytesChange},
               {"", "Bytes", Unit::Bytes},
               {"", "Change", Unit::CountChange},
               {"", "Count", Unit::Count},
               {"", "Type"}}};
  for (const TypeChange& change : changes) {
    table.rows.push_back({growth(change), change.bytesAfter,
                          changeBetween(change.countBefore, change.countAfter), change.countAfter,
                          change.name});
  }
  addIdentity(table, changes, table.headings.size() - 1);
  return table;
}

std::string headline(const Series& series) {
  const Totals& before = series.before().totals;
  const Totals& after = series.after().totals;
  if (series.summaries.size() == 1)
    return fmt::format("Live heap {} in {}\n", formatBytes(after.liveBytes),
                       formatQuantity(after.liveCount, "object"));
  const std::int64_t span = series.after().process.dumpTimeMs - series.before().process.dumpTimeMs;
  const bool hasTimes = span > 0 && series.before().process.dumpTimeMs != 0;
  return fmt::format("Live heap {} -> {} ({}), {} -> {} objects, in {} dumps{}\n",
                     formatBytes(before.liveBytes), formatBytes(after.liveBytes),
                     formatBytesChange(changeBetween(before.liveBytes, after.liveBytes)),
                     formatCount(before.liveCount), formatCount(after.liveCount), series.summaries.size(),
                     hasTimes ? " over " + formatDuration(span) : "");
}

Json diffJson(const Series& series, const Diagnosis& diagnosis) {
  Json json = {{"findings", findingsJson(diagnosis.findings)}, {"dumps", Json::array()}};
  for (std::size_t index = 0; index < series.names.size(); ++index) {
    const Totals& totals = series.summaries[index].totals;
    json["dumps"].push_back(
        {{"name", series.names[index]}, {"objects", totals.liveCount}, {"bytes", totals.liveBytes}});
  }
  json["balance"] = balanceTable(diagnosis.balance).json();
  json["balance_of"] = measureName(diagnosis.balance);
  json["holders"] = ledgerJson(diagnosis);
  json["conclusion"] = conclusionOf(series, diagnosis);
  json["lives"] = Json::array();
  for (const Life& life : diagnosis.lives) {
    json["lives"].push_back({{"pid", life.pid},
                             {"dumps", life.dumps},
                             {"bytes_before", life.bytesBefore},
                             {"bytes_after", life.bytesAfter}});
  }
  if (series.summaries.size() > 1) {
    const Footprint& footprint = diagnosis.footprint;
    const auto isManagedLeak = [](const Finding& finding) {
      return finding.severity == Severity::Leak && (finding.bytes != 0 || !finding.isMalloc);
    };
    json["verdict"] = footprint.cause.empty() || std::ranges::any_of(diagnosis.findings, isManagedLeak)
                          ? Json()
                          : Json{{"cause", footprint.cause}, {"text", footprint.text}};
    json["types"] = typesForScripts(typeChanges(series)).json();
  }
  json["warnings"] = diagnosis.warnings;
  return json;
}

}  // namespace

std::string diffReport(const Series& series, const Diagnosis& diagnosis, std::size_t top, Format format,
                       const Style& style) {
  const bool hasTypes = series.summaries.size() > 1;
  if (format == Format::Json) return renderJson(diffJson(series, diagnosis));
  if (format == Format::Csv)
    return (hasTypes ? typesForScripts(typeChanges(series)) : findingsTable(diagnosis.findings)).csv();

  const bool isMarkdown = format == Format::Markdown;
  const auto paragraph = [&](const std::string& words) {
    return words.empty() ? "" : "\n" + (isMarkdown ? markdownText(words) : printableLines(words)) + "\n";
  };
  std::string text = headline(series) + paragraph(livesSentence(diagnosis));
  for (const std::string& block :
       {balanceText(diagnosis.balance, diagnosis.findings, style), ledgerText(diagnosis, style)}) {
    if (!block.empty()) text += "\n" + (isMarkdown ? markdownBlock(block) : block);
  }
  text += paragraph(conclusionOf(series, diagnosis));
  if (!diagnosis.findings.empty())
    text +=
        "\n" + (isMarkdown ? findingsMarkdown(diagnosis.findings) : findingsText(diagnosis.findings, style));
  if (hasTypes) text += "\n" + typesForReading(typeChanges(series), top).render(format, style);
  if (isMarkdown) {
    for (const std::string& warning : diagnosis.warnings) text += "\n> " + markdownText(warning) + "\n";
  }
  return text;
}

}  // namespace gcdump
