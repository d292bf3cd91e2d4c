#include "analyzer/inspect/stat_report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analyzer/history/summary.hpp"
#include "analyzer/report/table.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {

std::string statReport(const Heap& heap, std::size_t top, Format format, const Style& style) {
  std::vector<TypeSummary> types = summarizeTypes(heap);
  std::erase_if(types, [](const TypeSummary& type) { return type.count == 0; });
  std::ranges::stable_sort(types, std::greater{}, &TypeSummary::bytes);
  const bool isForReading = format == Format::Text || format == Format::Markdown;
  if (isForReading && top != 0 && types.size() > top + 1) {
    TypeSummary rest{fmt::format("({} more types; --top 0 lists all)", formatCount(types.size() - top))};
    for (const TypeSummary& type : std::span(types).subspan(top)) {
      rest.count += type.count;
      rest.bytes += type.bytes;
    }
    types.resize(top);
    types.push_back(std::move(rest));
  }
  Table table{{{"count", "Count", Unit::Count}, {"bytes", "Bytes", Unit::Count}, {"name", "Type"}}};
  for (TypeSummary& type : types) table.rows.push_back({type.count, type.bytes, std::move(type.name)});

  const Totals& all = heap.totals().all;
  if (format == Format::Csv) return table.csv();
  if (format == Format::Json) {
    return renderJson({{"objects", all.liveCount},
                       {"bytes", all.liveBytes},
                       {"garbage_objects", all.deadCount},
                       {"garbage_bytes", all.deadBytes},
                       {"types", table.json()},
                       {"warnings", heap.snapshot().provenance.warnings}});
  }
  return fmt::format("Live heap {} in {}. Garbage, not listed: {} in {}.\n\n{}", formatBytes(all.liveBytes),
                     formatQuantity(all.liveCount, "object"), formatBytes(all.deadBytes),
                     formatQuantity(all.deadCount, "object"), table.render(format, style));
}

}  // namespace gcdump
