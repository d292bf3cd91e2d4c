#include <map>

#include "analyzer/history/type_changes.hpp"
#include "analyzer/html/page_parts.hpp"
#include "analyzer/sql/type_holders.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxTypesBytes = 2'400'000;
constexpr std::size_t kTypesKeptForGrowth = 50;
constexpr std::size_t kMaxHoldersOfType = 6;
constexpr std::size_t kMaxTypesInTrend = 5;

/// By the name of the type that is held. What is past the limit is summed up in one last entry.
std::map<std::string_view, nlohmann::json> holdersByType(const Heap& heap) {
  const auto& types = heap.snapshot().types;
  std::map<std::string_view, nlohmann::json> byType;
  for (const TypeHolder& row : typeHolders(heap)) {
    nlohmann::json& holders = byType[types[row.type].name];
    if (holders.size() <= kMaxHoldersOfType) {
      const std::string owner = isSome(row.owner) ? types[row.owner].name : "";
      holders.push_back({{"name", row.holder}, {"owner", owner}, {"count", row.count}, {"bytes", row.bytes}});
    } else {
      nlohmann::json& rest = holders.back();
      rest = {{"name", "others"},
              {"owner", ""},
              {"count", rest["count"].get<std::uint64_t>() + row.count},
              {"bytes", rest["bytes"].get<std::uint64_t>() + row.bytes}};
    }
  }
  return byType;
}

nlohmann::json growingTypes(const Series& series, std::span<const TypeChange> byGrowth) {
  auto growing = nlohmann::json::array();
  for (const TypeChange& change : byGrowth) {
    if (growing.size() == kMaxTypesInTrend || change.bytesAfter <= change.bytesBefore) break;
    std::vector<std::uint64_t> values;
    for (const Summary& summary : series.summaries) values.push_back(summary.typeNamed(change.name).bytes);
    growing.push_back({{"name", change.name}, {"values", values}});
  }
  return growing;
}

}  // namespace

nlohmann::json typesPart(const Series& series) {
  std::vector<TypeChange> changes = typeChanges(series);
  nlohmann::json growing = growingTypes(series, changes);
  // Where not all fit, those that grew most are kept, and then the largest.
  std::ranges::stable_sort(
      std::span(changes).subspan(std::min(changes.size(), kTypesKeptForGrowth)), std::greater(),
      [](const TypeChange& change) { return std::max(change.bytesBefore, change.bytesAfter); });

  const auto holders = holdersByType(series.last);
  BoundedList rows(kMaxTypesBytes);
  for (const TypeChange& change : changes) {
    const auto held = holders.find(change.name);
    const bool isAdded =
        rows.add({{"name", change.name},
                  {"count", change.countAfter},
                  {"bytes", change.bytesAfter},
                  {"countGrowth", changeBetween(change.countBefore, change.countAfter)},
                  {"growth", changeBetween(change.bytesBefore, change.bytesAfter)},
                  {"holders", held != holders.end() ? held->second : nlohmann::json::array()}});
    if (!isAdded) break;
  }
  return {{"types", rows.items()},
          {"omittedTypes", changes.size() - rows.items().size()},
          {"growingTypes", std::move(growing)}};
}

}  // namespace gcdump
