#include "analyzer/history/native_census.hpp"

#include "analyzer/graph/path_tree.hpp"
#include "analyzer/graph/retention_path.hpp"

namespace gcdump {
namespace {

/// The objects whose finalizer is due, and the dead ones that those lead to.
BitSet<ObjectId> findDoomed(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  const PathTree& paths = heap.paths();
  const BitSet<ObjectId> suppressed(snapshot.objects.size(), snapshot.gc.suppressedFinalization.span());
  BitSet<ObjectId> doomed(snapshot.objects.size());
  std::vector<ObjectId> pending;
  const auto reach = [&](ObjectId object) {
    if (!suppressed.contains(object) && doomed.insert(object)) pending.push_back(object);
  };
  for (const ObjectId object : snapshot.gc.registeredForFinalization) {
    if (!paths.isLive(object)) reach(object);
  }
  for (const Root& root : snapshot.roots) {
    if (root.kind == RootKind::FinalizerQueue && isSome(root.object)) reach(root.object);
  }
  while (!pending.empty()) {
    const ObjectId object = pending.back();
    pending.pop_back();
    for (const ObjectId target : snapshot.objects.targetsOf(object)) {
      if (!paths.isLive(target)) reach(target);
    }
  }
  return doomed;
}

NativeClaims findClaims(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  NativeClaims claims;
  if (!snapshot.provenance.has(Fact::Malloc)) return claims;
  const BitSet<ObjectId> doomed = findDoomed(heap);
  snapshot.native.owners.forEach([&](ObjectId owner, std::uint64_t bytes) {
    if (doomed.contains(owner)) claims.abandoned[snapshot.typeOf(owner).name].add(owner, bytes);
  });
  for (const MallocSample& sample : snapshot.native.samples) {
    const bool isOwned =
        isSome(sample.owner) && (heap.paths().isLive(sample.owner) || doomed.contains(sample.owner));
    if (isOwned || sample.frames.empty()) continue;
    claims.unowned[methodName(snapshot, blamedFrameOf(heap, sample.frames).method)].push_back(&sample);
  }
  return claims;
}

}  // namespace

const NativeClaims& NativeClaims::of(const Heap& heap) {
  return heap.keep<findClaims>("native_claims", "Finding the owners of native memory");
}

std::uint64_t NativeCensus::bytesIn(Area area) const {
  const auto found = std::ranges::find(areas, area, &AreaSize::area);
  return found == areas.end() ? 0 : found->bytes;
}

NativeCensus NativeCensus::take(const Heap& heap) {
  const NativeMemory& native = heap.snapshot().native;
  NativeCensus census{.areas = native.areas, .malloc = native.malloc, .lost = native.lost};
  const NativeClaims& claims = NativeClaims::of(heap);
  for (const auto& [type, owners] : claims.abandoned) {
    census.abandonedOwners.push_back({type, owners.size()});
    Tally& bytes = census.abandonedBytes.emplace_back(Tally{type});
    for (const std::uint64_t owned : owners.values) bytes.count += owned;
  }
  for (const auto& [place, samples] : claims.unowned) {
    Tally& bytes = census.unownedBytes.emplace_back(Tally{place});
    for (const MallocSample* sample : samples) bytes.count += sample->weight;
  }
  return census;
}

}  // namespace gcdump
