#include "analyzer/holders/sharing.hpp"

#include <map>

#include "analyzer/graph/path_tree.hpp"

namespace gcdump {
namespace {

/// A holder that keeps only a few of the victims does not stand in the way of the fix.
constexpr std::uint64_t kMinShareDivisor = 4;

}  // namespace

Sharing findSharing(const Heap& heap, std::span<const ObjectId> holding, std::span<const ObjectId> victims) {
  const std::size_t size = heap.snapshot().objects.size();
  const BitSet<ObjectId> isVictim(size, victims);
  SparseColumn<std::uint64_t> victimsByKeeper;
  std::uint64_t kept = 0;
  Sharing sharing{retentionOf(heap, holding, [&](ObjectId keeper, std::span<const ObjectId> survivors) {
    const std::uint64_t count =
        std::ranges::count_if(survivors, [&](ObjectId object) { return isVictim.contains(object); });
    if (count == 0 || !isSome(keeper)) return;
    victimsByKeeper.add(keeper, count);
    kept += count;
  })};
  if (kept * kMinShareDivisor < victims.size()) return sharing;

  const ShapeTree& tree = ShapeTree::of(heap);
  std::map<HolderId, std::uint64_t> victimsByHolder;
  for (std::size_t index = 0; index < victimsByKeeper.size(); ++index)
    victimsByHolder[tree.shapes[tree.shapeOf[victimsByKeeper.objects[index]]].holder] +=
        victimsByKeeper.values[index];
  for (const auto& [holder, count] : victimsByHolder) {
    if (count * kMinShareDivisor >= victims.size()) sharing.otherHolders.push_back(holder);
  }
  std::ranges::stable_sort(sharing.otherHolders, std::greater{},
                           [&](HolderId holder) { return victimsByHolder[holder]; });
  return sharing;
}

}  // namespace gcdump
