#include "analyzer/growth/sharing.hpp"

#include <map>
#include <mutex>

#include "analyzer/graph/path_tree.hpp"
#include "dumpfmt/base/parallel.hpp"

namespace gcdump {
namespace {

/// A holder that reaches only a few of the victims does not stand in the way of the fix.
constexpr std::uint64_t kMinShareDivisor = 4;

struct SideEntrance {
  ObjectId source;  ///< kNone for a root.
  ObjectId target;
};

BitSet<ObjectId> asSet(const std::vector<ObjectId>& objects, std::size_t size) {
  BitSet<ObjectId> set(size);
  for (const ObjectId object : objects) set.insert(object);
  return set;
}

/// References and roots that lead into `inside` anywhere but at the objects that the holder itself refers to:
/// a second reference to the same collection is no second holder of its items.
std::vector<SideEntrance> sideEntrances(const Heap& heap, const BitSet<ObjectId>& inside,
                                        const BitSet<ObjectId>& front) {
  const ObjectTable& objects = heap.snapshot().objects;
  const PathTree& paths = heap.paths();
  std::vector<SideEntrance> entrances;
  std::mutex guard;
  parallelSlices(objects.size(), [&](std::size_t first, std::size_t last) {
    std::vector<SideEntrance> found;
    const std::uint32_t* starts = objects.firstReference.data();
    for (std::uint32_t index = starts[first]; index < starts[last]; ++index) {
      const ObjectId target = objects.targets[index];
      if (!inside.contains(target) || front.contains(target)) [[likely]]
        continue;
      while (starts[first + 1] <= index) ++first;
      const auto source = makeId<ObjectId>(first);
      if (!inside.contains(source) && paths.isLive(source)) found.push_back({source, target});
    }
    const std::lock_guard lock(guard);
    entrances.insert(entrances.end(), found.begin(), found.end());
  });
  for (const ObjectId object : paths.roots.objects) {
    if (inside.contains(object) && !front.contains(object)) entrances.push_back({kNone<ObjectId>, object});
  }
  std::ranges::sort(entrances, {},
                    [](const SideEntrance& entrance) { return std::pair(entrance.source, entrance.target); });
  return entrances;
}

}  // namespace

Sharing findSharing(const Heap& heap, std::span<const ShapeId> entries, std::span<const ShapeId> victims) {
  const Snapshot& snapshot = heap.snapshot();
  const ShapeTree& tree = ShapeTree::of(heap);
  const Column<ObjectId>& order = heap.paths().order;
  const std::vector<ObjectId> held = objectsOf(heap, tree.withDescendants(entries));
  const std::vector<ObjectId> victimObjects = objectsOf(heap, victims);
  const BitSet<ObjectId> isVictim = asSet(victimObjects, snapshot.objects.size());
  BitSet<ObjectId> doomed = asSet(held, snapshot.objects.size());
  BitSet<ObjectId> front(snapshot.objects.size());
  for (const ObjectId object : held) {
    if (heap.paths().startsPath(object) || !doomed.contains(heap.paths().parents[object]))
      front.insert(object);
  }
  const std::vector<SideEntrance> entrances = sideEntrances(heap, doomed, front);

  Sharing sharing;
  for (const ObjectId object : held) sharing.bytesFreedTogether += snapshot.sizeOf(object);
  sharing.bytesFreedAlone = sharing.bytesFreedTogether;
  std::map<ObjectId, std::uint64_t> victimsBySource;
  std::vector<ObjectId> stack;
  for (const SideEntrance& entrance : entrances) {
    for (stack = {entrance.target}; !stack.empty();) {
      const ObjectId object = stack.back();
      stack.pop_back();
      if (!doomed.contains(object) || front.contains(object)) continue;
      doomed.erase(object);
      sharing.bytesFreedAlone -= snapshot.sizeOf(object);
      if (isVictim.contains(object) && isSome(entrance.source)) ++victimsBySource[entrance.source];
      const auto targets = snapshot.objects.targetsOf(object);
      stack.insert(stack.end(), targets.begin(), targets.end());
    }
  }

  BitSet<ObjectId> isSource(snapshot.objects.size());
  for (const auto& [source, count] : victimsBySource) isSource.insert(source);
  std::map<HolderId, std::uint64_t> victimsByHolder;
  for (std::size_t position = 0; position < order.size() && !victimsBySource.empty(); ++position) {
    if (isSource.contains(order[position]))
      victimsByHolder[tree.shapes[tree.shapeInOrder[position]].holder] += victimsBySource[order[position]];
  }
  for (const auto& [holder, count] : victimsByHolder) {
    if (count * kMinShareDivisor >= victimObjects.size()) sharing.otherHolders.push_back(holder);
  }
  std::ranges::stable_sort(sharing.otherHolders, std::greater{},
                           [&](HolderId holder) { return victimsByHolder[holder]; });
  return sharing;
}

}  // namespace gcdump
