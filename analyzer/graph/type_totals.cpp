#include "analyzer/graph/type_totals.hpp"

#include <cmath>

#include "analyzer/graph/cached_index.hpp"
#include "analyzer/graph/path_tree.hpp"

namespace gcdump {
namespace {

Totals countObjects(const Snapshot& snapshot, const PathTree& paths, IdRange<ObjectId> range,
                    TypeTotals& totals) {
  Totals sum;
  for (const ObjectId object : range) {
    const TypeId type = snapshot.objects.types[object];
    const std::uint64_t size = snapshot.sizeOf(object);
    const std::uint64_t live = paths.isLive(object) ? 1 : 0;
    const Totals one{live, live * size, 1 - live, (1 - live) * size, -size % 8};
    sum += one;
    totals.byType[type] += one;
    if (totals.endOfInstances[type] == 0) totals.firstInstance[type] = raw(object);
    totals.endOfInstances[type] = raw(object) + 1;
  }
  return sum;
}

}  // namespace

Totals& Totals::operator+=(const Totals& other) {
  liveCount += other.liveCount;
  liveBytes += other.liveBytes;
  deadCount += other.deadCount;
  deadBytes += other.deadBytes;
  paddingBytes += other.paddingBytes;
  return *this;
}

std::uint64_t scaledBySampling(const Snapshot& snapshot, TypeId type, std::uint64_t amount) {
  const auto& weights = snapshot.provenance.typeWeights;
  return weights.empty() ? amount : std::llround(static_cast<double>(amount) * weights[raw(type)]);
}

TypeTotals TypeTotals::build(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  const PathTree& paths = heap.paths();
  TypeTotals totals{.firstInstance = Column<std::uint32_t, TypeId>(snapshot.types.size()),
                    .endOfInstances = Column<std::uint32_t, TypeId>(snapshot.types.size())};
  totals.byType.resize(snapshot.types.size());

  std::size_t next = 0;
  for (const Region& region : snapshot.gc.regions) {
    const IdRange<ObjectId> inside = snapshot.objectsIn(region.start, region.end);
    countObjects(snapshot, paths, {next, std::max(next, inside.first)}, totals);
    totals.byRegion.push_back(
        countObjects(snapshot, paths, {std::max(next, inside.first), std::max(next, inside.last)}, totals));
    next = std::max(next, inside.last);
  }
  countObjects(snapshot, paths, {next, snapshot.objects.size()}, totals);

  for (const TypeId type : snapshot.types.ids()) {
    Totals& ofType = totals.byType[type];
    for (std::uint64_t* amount :
         {&ofType.liveCount, &ofType.liveBytes, &ofType.deadCount, &ofType.deadBytes}) {
      *amount = scaledBySampling(snapshot, type, *amount);
    }
    totals.all += ofType;
  }
  return totals;
}

const TypeTotals& Heap::totals() const {
  return cachedIndex<TypeTotals>(*this, "totals", "Counting objects");
}

std::vector<ObjectId> instancesOf(const Heap& heap, const std::function<bool(TypeId)>& wanted,
                                  Liveness liveness) {
  const Snapshot& snapshot = heap.snapshot();
  const TypeTotals& totals = heap.totals();
  const PathTree& paths = heap.paths();
  Column<bool, TypeId> isWanted(snapshot.types.size());
  IdRange<ObjectId> stretch{snapshot.objects.size(), 0};
  for (const TypeId type : snapshot.types.ids()) {
    if (totals.endOfInstances[type] == 0 || !wanted(type)) continue;
    isWanted[type] = true;
    stretch = {std::min<std::size_t>(stretch.first, totals.firstInstance[type]),
               std::max<std::size_t>(stretch.last, totals.endOfInstances[type])};
  }
  std::vector<ObjectId> instances;
  if (stretch.last == 0) return instances;
  for (const ObjectId object : stretch) {
    if (isWanted[snapshot.objects.types[object]] &&
        (liveness == Liveness::Any || paths.isLive(object) == (liveness == Liveness::Live))) {
      instances.push_back(object);
    }
  }
  return instances;
}

}  // namespace gcdump
