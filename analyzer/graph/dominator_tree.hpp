// An object's dominators lie on every path to it. What it dominates, it retains: that would die with it.
#pragma once

#include "analyzer/graph/heap.hpp"

namespace gcdump {

struct DominatorTree {
  /// The nearest dominator; kNone for garbage, and for an object that only the roots together hold.
  Column<ObjectId, ObjectId> dominators;
  /// Retained sizes take 40 bits. Few need the high ones, and pages that stay zero cost no memory.
  Column<std::uint32_t, ObjectId> retainedLow;
  Column<std::uint8_t, ObjectId> retainedHigh;

  /// With the object's own size. 0 for garbage.
  std::uint64_t retainedBytes(ObjectId object) const {
    return std::uint64_t{retainedHigh[object]} << 32 | retainedLow[object];
  }

  static DominatorTree build(const Heap& heap);
  static void describe(auto& archive, auto& self) {
    archive.column("dominators", self.dominators);
    archive.column("retained_low", self.retainedLow);
    archive.column("retained_high", self.retainedHigh);
  }
};

}  // namespace gcdump
