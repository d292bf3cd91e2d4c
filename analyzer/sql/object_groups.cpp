#include "analyzer/sql/object_groups.hpp"

#include <numeric>

#include "analyzer/graph/cached_index.hpp"
#include "analyzer/graph/dominator_tree.hpp"
#include "analyzer/graph/path_tree.hpp"

namespace gcdump {
namespace {

/// A counting sort. Objects for which `groupOf` gives `groupCount` belong to no group.
template <class GroupOf>
ObjectGroups groupObjects(std::size_t objectCount, std::size_t groupCount, GroupOf groupOf) {
  ObjectGroups groups{Column<std::uint32_t>(groupCount + 1), Column<ObjectId>(objectCount)};
  Column<std::uint32_t>& first = groups.firstMember;
  for (const ObjectId object : IdRange<ObjectId>{0, objectCount}) ++first[groupOf(object)];
  std::partial_sum(first.begin(), first.end(), first.begin());
  for (std::size_t index = objectCount; index-- > 0;) {
    groups.members[--first[groupOf(makeId<ObjectId>(index))]] = makeId<ObjectId>(index);
  }
  return groups;
}

}  // namespace

const InstanceIndex& InstanceIndex::of(const Heap& heap) {
  return cachedIndex<InstanceIndex>(heap, "instances", "Indexing objects by type");
}

InstanceIndex InstanceIndex::build(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  return {groupObjects(snapshot.objects.size(), snapshot.types.size(),
                       [&](ObjectId object) { return raw(snapshot.objects.types[object]); })};
}

const DominatedIndex& DominatedIndex::of(const Heap& heap) {
  return cachedIndex<DominatedIndex>(heap, "dominated", "Indexing objects by dominator");
}

DominatedIndex DominatedIndex::build(const Heap& heap) {
  const Column<ObjectId, ObjectId>& dominators = heap.dominators().dominators;
  const PathTree& paths = heap.paths();
  const std::size_t groupCount = dominators.size() + 1;
  return {groupObjects(dominators.size(), groupCount, [&](ObjectId object) -> std::size_t {
    if (isSome(dominators[object])) return raw(dominators[object]) + std::size_t{1};
    return paths.isLive(object) ? 0 : groupCount;
  })};
}

}  // namespace gcdump
