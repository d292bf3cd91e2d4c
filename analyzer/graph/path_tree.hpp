// Which objects are alive, and one best path from a root to each.
#pragma once

#include "analyzer/graph/heap.hpp"
#include "dumpfmt/model/flood.hpp"

namespace gcdump {

/// A breadth-first forest. It is grown from statics first, then handles, stacks, the finalizer's queue and
/// frozen objects, so a path is the shortest one from the kind of root that tells a reader most. The
/// threads' tables of ThreadLocal values wait until after the stacks.
struct PathTree {
  BitSet<ObjectId> live;
  /// Live objects that more than one reference or root leads to.
  BitSet<ObjectId> shared;
  /// The live objects, each after its parent. The children of one object are adjacent, in slot order.
  Column<ObjectId> order;
  /// Of a live object: the one before it on its path, or itself where the path starts.
  Column<ObjectId, ObjectId> parents;
  /// The best root of each object that a root keeps alive; kNone for a frozen object without any. Not every
  /// such object starts a path, since a better kind of root may reach it first.
  SparseColumn<RootId> roots;

  bool isLive(ObjectId object) const { return live.contains(object); }
  bool startsPath(ObjectId object) const { return parents[object] == object; }
  /// From where the path starts down to `object`, which must be live.
  std::vector<ObjectId> pathTo(ObjectId object) const;

  static PathTree build(const Heap& heap);
  /// The forest that remains when no path may pass through an object of `removed`, nor start at
  /// `removedRoots`.
  static PathTree buildWithout(const Heap& heap, std::span<const ObjectId> removed,
                               std::span<const RootId> removedRoots);

  static void describe(auto& archive, auto& self) {
    archive.column("live", self.live.words);
    archive.column("shared", self.shared.words);
    archive.column("order", self.order);
    archive.column("parents", self.parents);
    archive.sparse("roots", self.roots);
  }
};

/// Lower is better. Roots of one rank are searched from together, except for the conservative ones.
int rootRank(const Root& root);

}  // namespace gcdump
