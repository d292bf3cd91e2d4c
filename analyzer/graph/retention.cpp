#include "analyzer/graph/retention.hpp"

#include <map>
#include <mutex>

#include "analyzer/graph/path_tree.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "dumpfmt/base/parallel.hpp"

namespace gcdump {
namespace {

struct SideEntrance {
  ObjectId keeper;
  ObjectId target;
};

/// Extends `queue` with every target that `admit(source, target)` accepts.
void spread(const ObjectTable& objects, Column<ObjectId>& queue, const auto& admit) {
  for (std::size_t next = 0; next < queue.size(); ++next) {
    prefetchReferences(objects, queue.data(), next, queue.size());
    const ObjectId source = queue[next];
    for (const ObjectId target : objects.targetsOf(source)) {
      if (admit(source, target)) queue.add(target);
    }
  }
}

std::uint64_t bytesOf(const Snapshot& snapshot, const BitSet<ObjectId>& objects) {
  std::uint64_t bytes = 0;
  objects.forEach([&](ObjectId object) {
    bytes += scaledBySampling(snapshot, snapshot.objects.types[object], snapshot.sizeOf(object));
  });
  return bytes;
}

/// Live references to `exposed` objects from outside `held`, by keeper.
std::vector<SideEntrance> sideEntrances(const Heap& heap, const BitSet<ObjectId>& held,
                                        const BitSet<ObjectId>& exposed) {
  const ObjectTable& objects = heap.snapshot().objects;
  const PathTree& paths = heap.paths();
  std::map<std::size_t, std::vector<SideEntrance>> bySlice;
  std::mutex guard;
  parallelSlices(objects.size(), [&](std::size_t first, std::size_t last) {
    std::vector<SideEntrance> found;
    const std::uint32_t* starts = objects.firstReference.data();
    const ObjectId* targets = objects.targets.data();
    std::size_t source = first;
    for (std::uint32_t index = starts[first], end = starts[last]; index < end; ++index) {
      if (!exposed.contains(targets[index])) [[likely]]
        continue;
      while (starts[source + 1] <= index) ++source;
      const auto keeper = makeId<ObjectId>(source);
      if (!held.contains(keeper) && paths.isLive(keeper)) found.push_back({keeper, targets[index]});
    }
    const std::lock_guard lock(guard);
    bySlice[first] = std::move(found);
  });
  std::vector<SideEntrance> entrances;
  for (const auto& [first, found] : bySlice) entrances.insert(entrances.end(), found.begin(), found.end());
  for (const ObjectId object : paths.roots.objects) {
    if (exposed.contains(object)) entrances.push_back({kNone<ObjectId>, object});
  }
  return entrances;
}

}  // namespace

Retention retentionOf(const Heap& heap, std::span<const ObjectId> objects, const SurvivorListener& listener) {
  const Snapshot& snapshot = heap.snapshot();
  const PathTree& paths = heap.paths();
  const std::size_t size = snapshot.objects.size();
  BitSet<ObjectId> held(size);
  BitSet<ObjectId> doomed(size);  // Held, but not in the set itself.
  BitSet<ObjectId> exposed(size);
  bool isExposed = false;
  Column<ObjectId> queue;
  for (const ObjectId object : objects) {
    if (paths.isLive(object) && held.insert(object)) queue.add(object);
  }
  spread(snapshot.objects, queue, [&](ObjectId source, ObjectId target) {
    if (held.contains(target)) return false;
    if (paths.shared.contains(target)) {
      if (paths.parents[target] != source) return false;
      isExposed = true;
      exposed.insert(target);
    }
    doomed.insert(target);
    return held.insert(target);
  });
  const std::uint64_t heldBytes = bytesOf(snapshot, held);
  if (!isExposed) return {heldBytes, heldBytes};

  const std::vector<SideEntrance> entrances = sideEntrances(heap, held, exposed);
  const auto rescue = [&](ObjectId /*source*/, ObjectId target) {
    if (!doomed.contains(target)) return false;
    doomed.erase(target);
    held.erase(target);
    return true;
  };
  for (auto entrance = entrances.begin(); entrance != entrances.end();) {
    const ObjectId keeper = entrance->keeper;
    for (queue.resize(0); entrance != entrances.end() && (entrance->keeper == keeper || !listener);
         ++entrance) {
      if (rescue(keeper, entrance->target)) queue.add(entrance->target);
    }
    spread(snapshot.objects, queue, rescue);
    if (listener && !queue.empty()) listener(keeper, queue.span());
  }
  return {heldBytes, bytesOf(snapshot, held)};
}

}  // namespace gcdump
