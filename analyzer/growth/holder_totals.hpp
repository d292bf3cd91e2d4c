// How much each holder holds in one dump, under keys that mean the same in every dump.
#pragma once

#include <vector>

#include "analyzer/growth/shape_tree.hpp"

namespace gcdump {

struct Holding {
  std::uint64_t key = 0;
  /// The objects that have the holder's field.
  std::uint64_t owners = 0;
  /// What it holds directly: its containers, and the first objects inside them.
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::uint64_t items = 0;  ///< See Shape::items.
  /// With everything that hangs from those.
  std::uint64_t totalCount = 0;
  std::uint64_t totalBytes = 0;

  Holding& operator+=(const Holding& other);

  static void describe(auto& table) {
    table.member("key", &Holding::key);
    table.member("owners", &Holding::owners);
    table.member("count", &Holding::count);
    table.member("bytes", &Holding::bytes);
    table.member("items", &Holding::items);
    table.member("total_count", &Holding::totalCount);
    table.member("total_bytes", &Holding::totalBytes);
  }
};

struct HolderTotals {
  /// By key: one for each holder, and one for each type that a holder holds directly.
  std::vector<Holding> holdings;

  /// All zero where this dump has nothing of the kind.
  Holding of(std::uint64_t holderKey) const;
  Holding of(std::uint64_t holderKey, std::string_view typeName) const;

  static HolderTotals build(const Heap& heap) { return addUp(heap.snapshot(), ShapeTree::of(heap)); }
  static HolderTotals addUp(const Snapshot& snapshot, const ShapeTree& tree);
  static void describe(auto& archive, auto& self) { archive.table("holdings", self.holdings); }
};

}  // namespace gcdump
