#include "analyzer/history/identity.hpp"

#include "analyzer/graph/path_tree.hpp"

namespace gcdump {
namespace {

Column<std::uint16_t, ObjectId> findAges(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  const std::uint32_t sequence = snapshot.process.sequence;
  if (!snapshot.provenance.has(Fact::Identity) || sequence < 2) return {};
  Column<std::uint16_t, ObjectId> ages(snapshot.objects.size());
  const auto& ranges = snapshot.history.survivors;
  auto range = ranges.begin();
  snapshot.visitAddresses(snapshot.objects.ids(), [&](ObjectId object, Address address) {
    while (range != ranges.end() && range->start + range->size <= address) ++range;
    if (range != ranges.end() && range->start <= address)
      ages[object] = std::min(sequence - range->firstSeen, kMaxAge);
  });
  return ages;
}

}  // namespace

bool sharesIdentity(const ProcessInfo& earlier, const ProcessInfo& later, const Provenance& laterProvenance) {
  return laterProvenance.has(Fact::Identity) && later.recorderId != 0 &&
         earlier.recorderId == later.recorderId && earlier.sequence < later.sequence;
}

const Column<std::uint16_t, ObjectId>& agesOf(const Heap& heap) {
  return heap.keep<findAges>("ages", "Following objects");
}

std::optional<std::vector<std::uint64_t>> survivorsByType(const Series& series) {
  const Summary& after = series.after();
  if (!series.isComparable || !sharesIdentity(series.before().process, after.process, after.provenance))
    return std::nullopt;
  const Snapshot& snapshot = series.last.snapshot();
  const PathTree& paths = series.last.paths();
  const auto& ages = agesOf(series.last);
  const std::uint32_t age = std::min(after.process.sequence - series.before().process.sequence, kMaxAge);
  if (ages.empty()) return std::nullopt;
  IdVector<TypeId, std::uint64_t> counts(snapshot.types.size());
  for (const ObjectId object : snapshot.objects.ids()) {
    counts[snapshot.objects.types[object]] += ages[object] >= age && paths.isLive(object) ? 1 : 0;
  }
  std::vector<std::uint64_t> byName(after.types.size());
  for (const TypeId type : snapshot.types.ids()) {
    if (counts[type] == 0) continue;
    byName[std::ranges::lower_bound(after.types, snapshot.types[type].name, {}, &TypeSummary::name) -
           after.types.begin()] += counts[type];
  }
  return byName;
}

Address firstAddressOf(const Snapshot& snapshot, ObjectId object) {
  const Address address = snapshot.addressOf(object);
  const auto& ranges = snapshot.history.survivors;
  const auto later = std::ranges::upper_bound(ranges, address, {}, &SurvivorRange::start);
  if (later == ranges.begin() || address - later[-1].start >= later[-1].size) return address;
  return later[-1].firstAddress + (address - later[-1].start);
}

ObjectId followObject(const Snapshot& earlier, ObjectId object, const Snapshot& later) {
  std::uint32_t firstSeen = earlier.process.sequence;
  Address address = earlier.addressOf(object);
  for (const SurvivorRange& range : earlier.history.survivors) {
    if (address - range.start >= range.size) continue;
    firstSeen = range.firstSeen;
    address = range.firstAddress + (address - range.start);
    break;
  }
  for (const SurvivorRange& range : later.history.survivors) {
    if (range.firstSeen != firstSeen || address - range.firstAddress >= range.size) continue;
    const Address now = range.start + (address - range.firstAddress);
    const ObjectId found = later.objectAt(now);
    return isSome(found) && later.addressOf(found) == now ? found : kNone<ObjectId>;
  }
  return kNone<ObjectId>;
}

}  // namespace gcdump
