#include "analyzer/growth/identity.hpp"

#include "analyzer/graph/path_tree.hpp"

namespace gcdump {

bool sharesIdentity(const ProcessInfo& earlier, const ProcessInfo& later, const Provenance& laterProvenance) {
  return laterProvenance.has(Fact::Identity) && later.recorderId != 0 &&
         earlier.recorderId == later.recorderId && earlier.sequence < later.sequence;
}

BitSet<ObjectId> survivorsSince(const Snapshot& later, std::uint32_t sequence) {
  BitSet<ObjectId> survivors(later.objects.size());
  const auto& ranges = later.history.survivors;
  auto range = ranges.begin();
  later.visitAddresses(later.objects.ids(), [&](ObjectId object, Address address) {
    while (range != ranges.end() && range->start + range->size <= address) ++range;
    if (range != ranges.end() && range->start <= address && range->firstSeen <= sequence)
      survivors.insert(object);
  });
  return survivors;
}

std::optional<std::vector<std::uint64_t>> survivorsByType(const Series& series) {
  const Summary& after = series.after();
  if (!series.isComparable || !sharesIdentity(series.before().process, after.process, after.provenance))
    return std::nullopt;
  const Snapshot& snapshot = series.last.snapshot();
  const PathTree& paths = series.last.paths();
  const BitSet<ObjectId> survivors = survivorsSince(snapshot, series.before().process.sequence);
  IdVector<TypeId, std::uint64_t> counts(snapshot.types.size());
  for (const ObjectId object : snapshot.objects.ids()) {
    counts[snapshot.objects.types[object]] += survivors.contains(object) && paths.isLive(object) ? 1 : 0;
  }
  std::vector<std::uint64_t> byName(after.types.size());
  for (const TypeId type : snapshot.types.ids()) {
    if (counts[type] == 0) continue;
    byName[std::ranges::lower_bound(after.types, snapshot.types[type].name, {}, &TypeSummary::name) -
           after.types.begin()] += counts[type];
  }
  return byName;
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
