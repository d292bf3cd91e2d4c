#include "analyzer/graph/retention.hpp"

#include <map>
#include <mutex>

#include "analyzer/graph/path_tree.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "dumpfmt/base/parallel.hpp"

namespace gcdump {
namespace {

std::uint64_t bytesOf(const Snapshot& snapshot, const BitSet<ObjectId>& objects) {
  std::uint64_t bytes = 0;
  objects.forEach([&](ObjectId object) {
    bytes += scaledBySampling(snapshot, snapshot.objects.types[object], snapshot.sizeOf(object));
  });
  return bytes;
}

}  // namespace

std::vector<IncomingReference> referencesInto(const Heap& heap, const BitSet<ObjectId>& targets,
                                              const BitSet<ObjectId>& ignoredSources) {
  const ObjectTable& objects = heap.snapshot().objects;
  const PathTree& paths = heap.paths();
  std::map<std::size_t, std::vector<IncomingReference>> bySlice;
  std::mutex guard;
  parallelSlices(objects.size(), [&](std::size_t first, std::size_t last) {
    std::vector<IncomingReference> found;
    const std::uint32_t* starts = objects.firstReference.data();
    const ObjectId* referred = objects.targets.data();
    std::size_t position = first;
    for (std::uint32_t index = starts[first], end = starts[last]; index < end; ++index) {
      if (!targets.contains(referred[index])) [[likely]]
        continue;
      while (starts[position + 1] <= index) ++position;
      const auto source = makeId<ObjectId>(position);
      if (!ignoredSources.contains(source) && paths.isLive(source))
        found.push_back({source, referred[index]});
    }
    const std::lock_guard lock(guard);
    bySlice[first] = std::move(found);
  });
  std::vector<IncomingReference> references;
  for (const auto& [first, found] : bySlice) references.insert(references.end(), found.begin(), found.end());
  return references;
}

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
  flood(snapshot.objects, queue, [&](ObjectId source, ObjectId target) {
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

  std::vector<IncomingReference> entrances = referencesInto(heap, exposed, held);
  for (const ObjectId object : paths.roots.objects) {
    if (exposed.contains(object)) entrances.push_back({kNone<ObjectId>, object});
  }
  const auto rescue = [&](ObjectId /*source*/, ObjectId target) {
    if (!doomed.contains(target)) return false;
    doomed.erase(target);
    held.erase(target);
    return true;
  };
  for (auto entrance = entrances.begin(); entrance != entrances.end();) {
    const ObjectId keeper = entrance->source;
    for (queue.resize(0); entrance != entrances.end() && (entrance->source == keeper || !listener);
         ++entrance) {
      if (rescue(keeper, entrance->target)) queue.add(entrance->target);
    }
    flood(snapshot.objects, queue, rescue);
    if (listener && !queue.empty()) listener(keeper, queue.span());
  }
  return {heldBytes, bytesOf(snapshot, held)};
}

}  // namespace gcdump
