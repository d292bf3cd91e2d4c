#include "analyzer/graph/dominator_tree.hpp"

#include "analyzer/graph/cached_index.hpp"
#include "analyzer/graph/immediate_dominators.hpp"
#include "analyzer/graph/path_tree.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "dumpfmt/base/parallel.hpp"

namespace gcdump {
namespace {

void addRetained(DominatorTree& tree, ObjectId object, std::uint64_t bytes) {
  const std::uint64_t sum = tree.retainedLow[object] + bytes;
  tree.retainedLow[object] = static_cast<std::uint32_t>(sum);
  if (sum >> 32 != 0) tree.retainedHigh[object] += static_cast<std::uint8_t>(sum >> 32);
}

}  // namespace

DominatorTree DominatorTree::build(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  const PathTree& paths = heap.paths();
  const std::size_t size = snapshot.objects.size();
  DominatorTree tree{immediateDominators(snapshot.objects, paths), Column<std::uint32_t, ObjectId>(size),
                     Column<std::uint8_t, ObjectId>(size)};
  parallelSlices(size, [&](std::size_t first, std::size_t last) {
    for (const ObjectId object : IdRange<ObjectId>{first, last}) {
      if (paths.isLive(object)) addRetained(tree, object, snapshot.sizeOf(object));
    }
  });

  // A dominator lies on the breadth-first path too, so in reverse order every object is complete before it is
  // added.
  constexpr std::size_t kAhead = 16;
  const bool needsHighBits =
      heap.totals().all.liveBytes >> 32 != 0 || !snapshot.provenance.typeWeights.empty();
  for (std::size_t position = paths.order.size(); position-- > 0;) {
    if (position >= 2 * kAhead) {
      __builtin_prefetch(&tree.dominators[paths.order[position - 2 * kAhead]]);
      __builtin_prefetch(&tree.retainedLow[paths.order[position - 2 * kAhead]]);
      __builtin_prefetch(tree.retainedLow.data() + raw(tree.dominators[paths.order[position - kAhead]]));
    }
    const ObjectId object = paths.order[position];
    if (!isSome(tree.dominators[object])) continue;
    addRetained(tree, tree.dominators[object],
                needsHighBits ? tree.retainedBytes(object) : tree.retainedLow[object]);
  }
  return tree;
}

const DominatorTree& Heap::dominators() const {
  return cachedIndex<DominatorTree>(*this, "dominators", "Computing retained sizes");
}

}  // namespace gcdump
