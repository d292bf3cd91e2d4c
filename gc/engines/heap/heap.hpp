// Everything that the generational collector's phases work on.
#pragma once

#include "gc/engines/common/frozen_segments.hpp"
#include "gc/engines/common/handle_table.hpp"
#include "gc/engines/common/settings.hpp"
#include "gc/engines/heap/finalization_queues.hpp"
#include "gc/engines/heap/large_space.hpp"
#include "gc/engines/heap/nursery.hpp"

namespace gcdump::engines {

struct Heap {
  Heap(gcapi::ExecutionEngine& runtime, const Settings& settings, Arena& arena, HandleTable& handles,
       const FrozenSegments& frozen);

  gcapi::ExecutionEngine& runtime;
  Arena& arena;
  HandleTable& handles;
  const FrozenSegments& frozen;

  CommitLedger ledger;
  HeapMap map;
  RegionSpace regions;
  Nursery nursery;
  LargeSpace large;
  LargeSpace pinned;
  FinalizationQueues finalization;

  const Type* freeType() const { return reinterpret_cast<const Type*>(runtime.freeMethodTable()); }
  /// The object that keeps a collectible type loaded, and that its instances keep alive in turn.
  Ref loaderOf(Ref object) const { return toRef(runtime.loaderAllocatorOf(toObject(object))); }
  /// The generation as of the last collection. Null and frozen objects count as old.
  unsigned generationOf(const void* address) const {
    return arena.contains(address) ? arena.generationAt(address) : kOldest;
  }

  HeapFigures figures() const;
  /// Of the large and the pinned heap together.
  std::size_t largeBytes() const { return large.objectBytes() + pinned.objectBytes(); }

  /// The object that an interior pointer points into, or null. The threads' slices must be closed.
  Ref objectAround(std::byte* address) const;
  /// Closes the threads' slices and fills every gap with free objects. The runtime must be suspended.
  void makeWalkable();
};

}  // namespace gcdump::engines
