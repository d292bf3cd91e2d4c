#include "analyzer/history/summary.hpp"

#include "analyzer/graph/cached_index.hpp"
#include "analyzer/history/identity.hpp"
#include "dumpfmt/base/parallel.hpp"

namespace gcdump {

std::vector<TypeSummary> summarizeTypes(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  const TypeTotals& totals = heap.totals();
  std::vector<TypeId> present;
  for (const TypeId type : snapshot.types.ids()) {
    if (totals.endOfInstances[type] != 0) present.push_back(type);
  }
  std::ranges::sort(present, {},
                    [&](TypeId type) -> const std::string& { return snapshot.types[type].name; });

  std::vector<TypeSummary> types;
  for (const TypeId type : present) {
    if (types.empty() || types.back().name != snapshot.types[type].name)
      types.push_back({snapshot.types[type].name});
    types.back().count += totals.byType[type].liveCount;
    types.back().bytes += totals.byType[type].liveBytes;
    types.back().deadCount += totals.byType[type].deadCount;
    types.back().deadBytes += totals.byType[type].deadBytes;
  }
  return types;
}

TypeSummary Summary::typeNamed(std::string_view name) const {
  const auto found = std::ranges::lower_bound(types, name, {}, &TypeSummary::name);
  return found != types.end() && found->name == name ? *found : TypeSummary{};
}

Summary Summary::build(const Heap& heap) {
  Summary summary{.provenance = heap.snapshot().provenance, .process = heap.snapshot().process};
  heap.paths();
  inParallel([&] { ShapeTree::of(heap); },
             [&] {
               summary.types = summarizeTypes(heap);
               agesOf(heap);
             });
  summary.census = Census::take(heap);
  if (const auto& snapshots = heap.snapshot().history.snapshots; !snapshots.empty())
    summary.moment = snapshots.back();
  summary.totals = heap.totals().all;
  summary.gauges = Gauges::read(heap);
  summary.tallies = Tallies::read(heap);
  summary.native = NativeCensus::take(heap);
  return summary;
}

const Summary& Summary::of(const Heap& heap) {
  return cachedIndex<Summary>(heap, kIndexName, "Summarizing");
}

}  // namespace gcdump
