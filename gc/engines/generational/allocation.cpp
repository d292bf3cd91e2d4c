// The slow paths of allocation, where the generational collector decides to collect.
#include "gc/engines/generational/generational_engine.hpp"

namespace gcdump::engines {

/// Tries ever harder to make room under the hard limit. Returns null when nothing more can be freed.
template <class Attempt>
Ref GenerationalEngine::insist(Attempt&& attempt) {
  if (Ref object = attempt()) return object;
  coordinator_.releaseFreeMemory();
  // What survives gen0 can be compacted only by the collection after, and other threads may take the room.
  constexpr int kFullCollections = 3;
  for (int round = 0; round < kFullCollections; ++round) {
    if (Ref object = attempt()) return object;
    coordinator_.collect({.generation = kOldest,
                          .reason = Reason::OutOfSpace,
                          .forcesCompaction = true,
                          .compactsLarge = round > 0,
                          .release = CollectionRequest::Release::All});
  }
  return attempt();
}

Ref GenerationalEngine::allocateSmall(AllocationContext& context, std::size_t size) {
  if (Ref object = bumpAllocate(context, size)) return object;
  const std::uint64_t seen = coordinator_.journal.index();
  const std::size_t allocated = heap_.nursery.bytesSinceReset();
  NoGcRegion& region = coordinator_.noGcRegion;
  const bool isDue =
      region.holdsCollections()
          ? !region.spend({.small = heap_.nursery.sliceFor(context, size)})
          : allocated != 0 && allocated + size + kMinObjectSize > coordinator_.policy.gen0Budget();
  if (isDue) coordinator_.collectForSmallObjects(seen);
  return insist([&] { return heap_.nursery.allocate(context, size, freeType()); });
}

Ref GenerationalEngine::allocateLarge(AllocationContext& context, std::size_t size, std::uint32_t flags) {
  if (size > std::min(heap_.ledger.limit(), arena().laneSize())) return nullptr;
  const std::uint64_t seen = coordinator_.journal.index();
  const Policy& policy = coordinator_.policy;
  NoGcRegion& region = coordinator_.noGcRegion;
  if (region.holdsCollections()) {
    if (!region.spend({.large = size})) coordinator_.collectForSmallObjects(seen);
  } else if (settings().stressInterval != 0) {
    if ((largeBytesSinceStress_ += size) >= settings().stressInterval) {
      largeBytesSinceStress_ = 0;
      coordinator_.collectForSmallObjects(seen);
    }
  } else {
    coordinator_.notices.noteSpending(policy.spent(kOldest));
    if (policy.wouldOverspend(size, coordinator_.isBackgroundRunning() ? 2 : 1)) {
      coordinator_.notices.noteSpending(1);
      coordinator_.collectForLargeObject(seen, size);
    }
  }

  LargeSpace& space = (flags & gcapi::kOnPinnedHeap) != 0 ? heap_.pinned : heap_.large;
  const bool mayHoldAnything =
      (flags & gcapi::kZeroingOptional) != 0 && (flags & gcapi::kContainsReferences) == 0;
  Ref object = insist([&]() -> Ref {
    try {
      return space.allocate(size, mayHoldAnything ? LargeSpace::Contents::Any : LargeSpace::Contents::Zeroed);
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  });
  if (object != nullptr) context.largeAndPinnedBytes += static_cast<std::int64_t>(size);
  return object;
}

gcapi::Object* GenerationalEngine::allocate(AllocationContext* context, std::size_t size,
                                            std::uint32_t flags) noexcept {
  size = alignUp(size, kWord);
  const bool isSmall = (flags & (gcapi::kOnLargeHeap | gcapi::kOnPinnedHeap)) == 0 && size <= kRegionSize / 2;
  Ref object = isSmall ? allocateSmall(*context, size) : allocateLarge(*context, size, flags);
  if (object == nullptr || (flags & gcapi::kFinalizable) == 0) return toObject(object);
  if (heap_.finalization.add(object, isSmall ? 0 : kOldest)) return toObject(object);
  fillGap(object, object + size, freeType());
  return nullptr;
}

}  // namespace gcdump::engines
