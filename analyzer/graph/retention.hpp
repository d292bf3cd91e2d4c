// What a set of objects dominates together, worked out without the whole dominator tree.
//
// Whatever the set dominates has a breadth-first path through it. Of those objects, it dominates the ones
// that no reference from elsewhere leads to. For one object this is its subtree of the DominatorTree. For
// several, it also has what they share among themselves. The cost follows the size of the answer, plus one
// sequential scan.
#pragma once

#include <functional>

#include "analyzer/graph/heap.hpp"

namespace gcdump {

struct Retention {
  /// Of the objects whose path leads through the set, the set included.
  std::uint64_t heldBytes = 0;
  /// Of those that would die with it.
  std::uint64_t retainedBytes = 0;
};

/// Is told of held objects that stay alive, with the outside object that keeps them so, or kNone for a root.
/// Keepers come in ascending order, each once.
using SurvivorListener = std::function<void(ObjectId keeper, std::span<const ObjectId> survivors)>;

struct IncomingReference {
  ObjectId source;
  ObjectId target;
};

/// The references from live objects to `targets`, by source. One scan of all references.
std::vector<IncomingReference> referencesInto(const Heap& heap, const BitSet<ObjectId>& targets,
                                              const BitSet<ObjectId>& ignoredSources);

/// Garbage among the objects is ignored.
Retention retentionOf(const Heap& heap, std::span<const ObjectId> objects,
                      const SurvivorListener& listener = {});

}  // namespace gcdump
