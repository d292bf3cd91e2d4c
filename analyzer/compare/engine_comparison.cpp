#include "analyzer/compare/engine_comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "analyzer/html/comparison_page.hpp"
#include "analyzer/report/table.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

enum class Quantity { Count, Milliseconds, Bytes };

struct Measure {
  const char* key;
  const char* heading;
  const char* title;
  Quantity quantity;
  std::optional<double> value;
};

const MeasuredRun& shownRun(const Contestant& contestant) {
  std::vector<const MeasuredRun*> runs;
  for (const MeasuredRun& run : contestant.runs) {
    if (run.exitCode != 0) return run;
    runs.push_back(&run);
  }
  std::ranges::sort(runs, {}, &MeasuredRun::wallSeconds);
  return *runs[(runs.size() - 1) / 2];
}

std::vector<Measure> measuresOf(const MeasuredRun& run) {
  const bool isKnown = !run.processes.empty();
  const RunFigures figures =
      isKnown ? *std::ranges::max_element(run.processes, {}, &RunFigures::allocatedBytes) : RunFigures{};
  const auto known = [&](std::uint64_t value, double unit = 1) {
    return isKnown ? std::optional(static_cast<double>(value) / unit) : std::nullopt;
  };
  using enum Quantity;
  return {
      {"wall_ms", "Wall", "Wall time", Milliseconds, run.wallSeconds * 1e3},
      {"cpu_ms", "CPU", "CPU time", Milliseconds, run.cpuSeconds * 1e3},
      {"gen0", "Gen0", "Gen0 collections", Count, known(figures.collections[0])},
      {"gen1", "Gen1", "Gen1 collections", Count, known(figures.collections[1])},
      {"gen2", "Gen2", "Gen2 collections", Count, known(figures.collections[2])},
      {"pause_total_ms", "Paused", "Total pause", Milliseconds, known(figures.pauseTotalNanoseconds, 1e6)},
      {"pause_p99_ms", "p99", "Pause, 99th percentile", Milliseconds,
       known(figures.pauseP99Nanoseconds, 1e6)},
      {"pause_max_ms", "Max", "Longest pause", Milliseconds, known(figures.pauseMaxNanoseconds, 1e6)},
      {"allocated_bytes", "Allocated", "Allocated", Bytes, known(figures.allocatedBytes)},
      {"promoted_bytes", "Promoted", "Promoted", Bytes, known(figures.promotedBytes)},
      {"heap_bytes", "Heap", "Peak heap", Bytes, known(figures.peakHeapBytes)},
      {"committed_bytes", "Committed", "Peak committed", Bytes,
       figures.peakCommittedBytes != 0 ? known(figures.peakCommittedBytes) : std::nullopt},
      {"resident_bytes", "Resident", "Peak resident", Bytes, known(figures.peakResidentBytes)},
  };
}

std::string textOf(const Measure& measure) {
  if (!measure.value) return "-";
  const double value = *measure.value;
  if (measure.quantity == Quantity::Count) return formatCount(static_cast<std::uint64_t>(value));
  if (measure.quantity == Quantity::Bytes) return formatBytes(static_cast<std::uint64_t>(value));
  return value < 999.5 ? fmt::format("{:.3g} ms", value) : fmt::format("{:.2f} s", value / 1e3);
}

Table::Cell plainCell(const Measure& measure) {
  if (!measure.value) return {};
  if (measure.quantity == Quantity::Milliseconds) return std::round(*measure.value * 1e3) / 1e3;
  return static_cast<std::int64_t>(*measure.value);
}

std::string labelOf(const Contestant& contestant) {
  return contestant.engine + " " + contestant.flavour;
}

Table tableOf(const EngineComparison& comparison, bool isForPeople) {
  Table table{.headings = {{"engine", "Engine"}, {"flavour", "Flavour"}}};
  for (const Measure& measure : measuresOf({}))
    table.headings.push_back({measure.key, measure.heading, Unit::Plain});
  if (!isForPeople) table.headings.push_back({"exit_code", "Exit", Unit::Plain});
  for (const Contestant& contestant : comparison.contestants) {
    const MeasuredRun& run = shownRun(contestant);
    std::vector<Table::Cell> row{contestant.engine, contestant.flavour};
    for (const Measure& measure : measuresOf(run))
      row.push_back(isForPeople ? textOf(measure) : plainCell(measure));
    if (!isForPeople) row.emplace_back(run.exitCode);
    table.rows.push_back(std::move(row));
  }
  return table;
}

ComparisonPage pageOf(const EngineComparison& comparison) {
  ComparisonPage page{"Collectors compared", comparison.command, comparison.warnings()};
  for (const Measure& measure : measuresOf({})) page.measures.push_back({measure.title});
  for (const Contestant& contestant : comparison.contestants) {
    auto chart = page.measures.begin();
    for (const Measure& measure : measuresOf(shownRun(contestant))) {
      chart++->bars.push_back({labelOf(contestant), measure.value.value_or(0), textOf(measure)});
    }
  }
  return page;
}

}  // namespace

bool EngineComparison::hasFigures() const {
  return std::ranges::any_of(contestants,
                             [](const Contestant& each) { return !shownRun(each).processes.empty(); });
}

std::vector<std::string> EngineComparison::warnings() const {
  std::vector<std::string> warnings;
  for (const Contestant& contestant : contestants) {
    const MeasuredRun& run = shownRun(contestant);
    const auto warn = [&](const std::string& text) { warnings.push_back(labelOf(contestant) + ": " + text); };
    if (run.exitCode != 0) warn(fmt::format("the command failed with exit code {}", run.exitCode));
    if (run.processes.empty()) warn("no .NET process exited normally, so there are only times");
    if (run.processes.size() > 1) {
      warn(fmt::format("of {} .NET processes, the figures are of the one that allocated the most",
                       run.processes.size()));
    }
  }
  return warnings;
}

std::string EngineComparison::render(Format format, const Style& style) const {
  if (format == Format::Html) return renderHtml(pageOf(*this));
  if (format != Format::Json) return tableOf(*this, format != Format::Csv).render(format, style);
  return renderJson({{"command", command}, {"runs", tableOf(*this, false).json()}, {"warnings", warnings()}});
}

}  // namespace gcdump
