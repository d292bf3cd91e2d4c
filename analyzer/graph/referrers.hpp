#pragma once

#include "analyzer/graph/heap.hpp"

namespace gcdump {

/// The references turned around, those from garbage too.
struct Referrers {
  Column<std::uint32_t> firstSource;
  Column<ObjectId> sources;

  /// Ascending. An object that refers to `target` twice is listed twice.
  std::span<const ObjectId> of(ObjectId target) const {
    return {sources.data() + firstSource[raw(target)], sources.data() + firstSource[raw(target) + 1]};
  }

  static Referrers build(const Heap& heap);
  static void describe(auto& archive, auto& self) {
    archive.column("first_source", self.firstSource);
    archive.column("sources", self.sources);
  }
};

}  // namespace gcdump
