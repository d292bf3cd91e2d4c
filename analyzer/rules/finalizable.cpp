#include "analyzer/rules/finalizable.hpp"

#include "analyzer/graph/path_tree.hpp"

namespace gcdump {
namespace {

std::map<TypeId, FinalizableInstances> countFinalizable(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  const PathTree& paths = heap.paths();
  BitSet<ObjectId> suppressed(snapshot.objects.size());
  for (const ObjectId object : snapshot.gc.suppressedFinalization) suppressed.insert(object);
  std::map<std::size_t, Generation> generationFrom = {{0, Generation::Unknown}};
  for (const Region& region : snapshot.gc.regions) {
    generationFrom[snapshot.objectsIn(region.start, region.end).first] = region.generation;
  }

  std::map<TypeId, FinalizableInstances> byType;
  const auto add = [&](ObjectId object, bool isReady) {
    FinalizableInstances& instances = byType[snapshot.objects.types[object]];
    instances.objects.push_back(object);

    if (suppressed.contains(object)) {
      ++instances.suppressed;
    } else if (isReady || !paths.isLive(object)) {
      ++instances.doomed;
      if (std::prev(generationFrom.upper_bound(raw(object)))->second != Generation::Gen0)
        ++instances.promoted;
    }
  };
  for (const ObjectId object : snapshot.gc.registeredForFinalization) add(object, false);
  for (const Root& root : snapshot.roots) {
    if (root.kind == RootKind::FinalizerQueue && isSome(root.object)) add(root.object, true);
  }
  for (const FinalizationCount& count : snapshot.history.finalizations) {
    if (!isSome(count.type)) continue;
    byType[count.type].allocated += count.allocated;
    byType[count.type].finalized += count.finalized;
  }
  return byType;
}

}  // namespace

const std::map<TypeId, FinalizableInstances>& finalizableInstancesOf(const Heap& heap) {
  return heap.keep<countFinalizable>("finalizable", "Reading the finalization queues");
}

}  // namespace gcdump
