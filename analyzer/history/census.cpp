#include "analyzer/history/census.hpp"

#include <numeric>
#include <unordered_map>

#include "analyzer/graph/type_totals.hpp"
#include "analyzer/graph/type_traits.hpp"
#include "analyzer/history/identity.hpp"
#include "analyzer/holders/naming.hpp"

namespace gcdump {
namespace {

/// A cache entry that lives longer than this is as good as kept.
constexpr std::uint32_t kMaxExpirySeconds = 600;
/// More objects of a type than this that refer to their like are a graph, not lists.
constexpr std::uint64_t kMaxNodesToFollow = 500'000;
constexpr std::uint64_t kMinBytesToName = 1000;

std::vector<Content> contentsOf(const Heap& heap, const std::function<Content(ShapeId)>& ofShape) {
  const ShapeTree& tree = ShapeTree::of(heap);
  std::vector<Content> all;
  all.reserve(tree.shapes.size());
  for (const ShapeId id : tree.shapes.ids()) {
    all.push_back(ofShape(id));
    all.back().key = nameKey(heap.snapshot().types[tree.shapes[id].type].name, tree.holderOf(id).key);
  }
  std::ranges::sort(all, {}, &Content::key);
  std::vector<Content> merged;
  for (const Content& content : all) {
    if (merged.empty() || merged.back().key != content.key) merged.push_back({content.key});
    merged.back().count += content.count;
    merged.back().items += content.items;
    merged.back().totalBytes += content.totalBytes;
    merged.back().bytes += content.bytes;
  }
  return merged;
}

class CensusTaker {
 public:
  explicit CensusTaker(const Heap& heap)
      : heap_(heap),
        snapshot_(heap.snapshot()),
        paths_(heap.paths()),
        traits_(heap.traits()),
        tree_(ShapeTree::of(heap)),
        ages_(agesOf(heap)),
        objects_(tree_.shapes.size()),
        items_(tree_.shapes.size()),
        runs_(tree_.holders.size()) {}

  Census take() {
    for (const Holder& holder : tree_.holders)
      census_.holdings.add({holder.key, holder.fieldKey, holder.isRoot()});
    countObjects();
    readFacts();
    addUpShapes();
    forLive(snapshot_.native.owners, [&](ShapeId shape, std::uint64_t bytes) {
      Branch& branch = census_.branches[shape];
      branch.nativeBytes += bytes;
      census_.holdings[branch.holder].nativeBytes += bytes;
    });
    countLists();
    census_.contents = contentsOf(heap_, [&](ShapeId id) {
      return Content{0, tree_.shapes[id].count, items_[id], tree_.shapes[id].totalBytes,
                     tree_.shapes[id].bytes};
    });
    for (const HolderId holder : tree_.holders.ids()) endRun(holder);
    for (const auto& [key, objects] : byAge_)
      census_.ageGroups.push_back({makeId<HolderId>(key >> 32), static_cast<std::uint32_t>(key), objects});
    std::ranges::sort(census_.ageGroups, {},
                      [](const AgeGroup& group) { return std::pair(group.holder, group.age); });
    return std::move(census_);
  }

 private:
  /// What a shape's objects are to their holder. Several may hold.
  struct Part {
    HolderId holder{};
    bool isMember = false;
    bool hasMembers = false;
    bool hasContainersAsMembers = false;
  };
  /// Neighbours are mostly of one age, which saves looking it up.
  struct Run {
    std::uint32_t age = 0;
    std::uint64_t objects = 0;
  };

  void endRun(HolderId holder) {
    Run& run = runs_[holder];
    if (run.objects != 0) byAge_[std::uint64_t{raw(holder)} << 32 | run.age] += std::exchange(run.objects, 0);
  }

  void noteMember(ShapeId shape, HolderId holder, ObjectId member) {
    ++objects_[shape];
    if (ages_.empty()) return;
    if (runs_[holder].age != ages_[member]) endRun(holder);
    runs_[holder].age = ages_[member];
    ++runs_[holder].objects;
  }

  void countObjects() {
    IdVector<ShapeId, Part> parts;
    for (const ShapeId id : tree_.shapes.ids()) {
      const TypeId type = tree_.shapes[id].type;
      const bool isContainer = traits_.isContainer(type);
      parts.add({tree_.shapes[id].holder,
                 tree_.isEntry(id) && (!isContainer || tree_.holderOf(id).kind == HolderKind::Handles),
                 isContainer,
                 isContainer &&
                     (snapshot_.types[type].kind == TypeKind::Array || traits_.isInsideOfCollection(type))});
    }
    BitSet<ObjectId> containers(snapshot_.objects.size());
    for (const ObjectId object : snapshot_.objects.ids()) {
      if (traits_.isContainer(snapshot_.objects.types[object])) containers.insert(object);
    }
    paths_.live.forEach([&](ObjectId object) {
      const ShapeId shape = tree_.shapeOf[object];
      const Part part = parts[shape];
      if (part.isMember) noteMember(shape, part.holder, object);
      if (!part.hasMembers) return;
      for (const ObjectId target : snapshot_.objects.targetsOf(object)) {
        if (!containers.contains(target) ||
            (part.hasContainersAsMembers && paths_.parents[target] == object &&
             !traits_.isInsideOfCollection(snapshot_.objects.types[target])))
          noteMember(shape, part.holder, target);
      }
    });
  }

  template <class T, class Visit>
  void forLive(const SparseColumn<T>& column, const Visit& visit) const {
    column.forEach([&](ObjectId object, T value) {
      if (paths_.isLive(object)) visit(tree_.shapeOf[object], value);
    });
  }

  /// Each += makes a new delegate around the same array, so a stale word on a stack often leads to an older
  /// one.
  bool borrowsSubscribers(ObjectId object) const {
    if (snapshot_.typeOf(object).kind != TypeKind::Delegate || !paths_.startsPath(object)) return false;
    return std::ranges::any_of(snapshot_.objects.targetsOf(object), [&](ObjectId target) {
      return snapshot_.typeOf(target).kind == TypeKind::Array && paths_.parents[target] != object;
    });
  }

  void readFacts() {
    snapshot_.details[FieldFact::Count].forEach([&](ObjectId object, std::uint32_t count) {
      if (paths_.isLive(object) && !borrowsSubscribers(object)) items_[tree_.shapeOf[object]] += count;
    });
    forLive(snapshot_.details[FieldFact::Expiry], [&](ShapeId shape, std::uint32_t seconds) {
      census_.holdings[tree_.shapes[shape].holder].expiring += seconds <= kMaxExpirySeconds ? 1 : 0;
    });
    forLive(snapshot_.details[FieldFact::Disposed], [&](ShapeId shape, std::uint32_t /*flag*/) {
      census_.holdings[tree_.shapes[shape].holder].disposed +=
          traits_.isProgramType(tree_.shapes[shape].type) ? 1 : 0;
    });
  }

  /// An array of numbers or a string that a field refers to, or that a stream has whose length is unknown.
  bool isBareBuffer(ShapeId id) const {
    const Shape& shape = tree_.shapes[id];
    const TypeKind kind = snapshot_.types[shape.type].kind;
    const bool isInStream = isSome(shape.parent) && traits_.isBuffer(tree_.shapes[shape.parent].type) &&
                            !snapshot_.provenance.has(Fact::FieldFacts);
    return (kind == TypeKind::Array || kind == TypeKind::String) && shape.totalBytes == shape.bytes &&
           snapshot_.types[shape.type].slots.empty() && tree_.holderOf(id).kind != HolderKind::Handles &&
           (tree_.isEntry(id) || isInStream);
  }

  void addUpShapes() {
    IdVector<ShapeId, Holding> byEntry(tree_.shapes.size());
    IdVector<HolderId, std::uint64_t> bytes(tree_.holders.size());
    for (const ShapeId id : tree_.shapes.ids()) {
      const Shape& shape = tree_.shapes[id];
      census_.branches.add({shape.parent, shape.holder, shape.bytes});
      if (traits_.isBuffer(shape.type)) items_[id] /= kBufferUnit;
      if (isBareBuffer(id)) items_[id] = shape.bytes / kBufferUnit;
      for (Holding* sum : {&census_.holdings[shape.holder], &byEntry[tree_.entryOf(id)]}) {
        sum->starts += shape.starts;
        sum->owners += shape.owners;
        sum->objects += scaledBySampling(snapshot_, shape.type, objects_[id]);
        sum->items += items_[id];
      }
      if (tree_.isEntry(id)) bytes[shape.holder] += shape.totalBytes;
    }
    for (const ShapeId id : tree_.shapes.ids()) {
      const Holding& part = byEntry[id];
      if (part.starts == 0) continue;
      Holding& holding = census_.holdings[tree_.shapes[id].holder];
      holding.largest =
          std::max(holding.largest, (holding.isCountedInItems() ? part.items : part.objects) / part.starts);
    }
    for (const HolderId id : tree_.holders.ids()) {
      Holding& holding = census_.holdings[id];
      // Handles of one kind have one owner, the process.
      if (tree_.holders[id].kind == HolderKind::Handles) holding.starts = holding.owners = 1;
      if (bytes[id] >= kMinBytesToName) holding.name = holderName(heap_, id);
    }
  }

  /// A search may enter one list at many nodes, so shapes overcount the lists. This follows the links
  /// instead.
  void countLists() {
    IdVector<TypeId, HolderId> listOf(snapshot_.types.size(), kNone<HolderId>);
    for (const Shape& shape : tree_.shapes) {
      if (tree_.holders[shape.holder].kind == HolderKind::Links &&
          census_.holdings[shape.holder].starts > 1 &&
          heap_.totals().byType[shape.type].liveCount <= kMaxNodesToFollow)
        listOf[shape.type] = shape.holder;
    }
    const std::vector<ObjectId> nodes = instancesOf(heap_, [&](TypeId type) { return isSome(listOf[type]); });
    const auto holderOf = [&](ObjectId object) { return listOf[snapshot_.objects.types[object]]; };
    std::vector<std::size_t> leaders(nodes.size());
    std::iota(leaders.begin(), leaders.end(), 0);
    const auto leaderOf = [&](std::size_t node) {
      while (leaders[node] != node) node = leaders[node] = leaders[leaders[node]];
      return node;
    };
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      for (const ObjectId next : snapshot_.objects.targetsOf(nodes[node])) {
        if (holderOf(next) == holderOf(nodes[node]))
          leaders[leaderOf(std::ranges::lower_bound(nodes, next) - nodes.begin())] = leaderOf(node);
      }
    }
    std::vector<std::uint64_t> sizes(nodes.size());
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      ++sizes[leaderOf(node)];
      Holding& holding = census_.holdings[holderOf(nodes[node])];
      holding.starts = holding.largest = 0;
    }
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      if (sizes[node] < 2) continue;
      Holding& holding = census_.holdings[holderOf(nodes[node])];
      ++holding.starts;
      holding.largest = std::max(holding.largest, sizes[node] - 1);
    }
  }

  const Heap& heap_;
  const Snapshot& snapshot_;
  const PathTree& paths_;
  const TypeTraits& traits_;
  const ShapeTree& tree_;
  const Column<std::uint16_t, ObjectId>& ages_;
  Census census_;
  IdVector<ShapeId, std::uint64_t> objects_;
  IdVector<ShapeId, std::uint64_t> items_;
  IdVector<HolderId, Run> runs_;
  std::unordered_map<std::uint64_t, std::uint64_t> byAge_;
};

}  // namespace

Content Census::contentOf(std::uint64_t holderKey, std::string_view typeName) const {
  const std::uint64_t key = nameKey(typeName, holderKey);
  const auto found = std::ranges::lower_bound(contents, key, {}, &Content::key);
  return found != contents.end() && found->key == key ? *found : Content{};
}

std::span<const AgeGroup> Census::ageGroupsOf(HolderId holder) const {
  return {std::ranges::lower_bound(ageGroups, holder, {}, &AgeGroup::holder),
          std::ranges::upper_bound(ageGroups, holder, {}, &AgeGroup::holder)};
}

Census Census::take(const Heap& heap) {
  return CensusTaker(heap).take();
}

Census Census::asOf(
    const Heap& heap,
    const std::function<std::pair<std::uint64_t, std::uint64_t>(TypeId)>& countAndBytes) const {
  const ShapeTree& tree = ShapeTree::of(heap);
  Census then{holdings, branches};
  IdVector<HolderId, std::uint64_t> added(holdings.size());
  then.contents = contentsOf(heap, [&](ShapeId id) {
    const Shape& shape = tree.shapes[id];
    auto [count, bytes] = countAndBytes(shape.type);
    const std::uint64_t bytesNow = std::max<std::uint64_t>(heap.totals().byType[shape.type].liveBytes, 1);
    then.branches[id].bytes = static_cast<std::uint64_t>(
        static_cast<double>(bytes) * static_cast<double>(shape.bytes) / static_cast<double>(bytesNow));
    // A library's type that the earlier dump lacks altogether was more likely spelled differently than
    // absent.
    if (count > shape.count || (count == 0 && !heap.traits().isProgramType(shape.type))) count = shape.count;
    added[shape.holder] = std::max(added[shape.holder], shape.count - count);
    Holding& holding = then.holdings[shape.holder];
    if (shape.starts == shape.count && !holding.isRoot)
      holding.starts -= std::min(holding.starts, shape.count - count);
    return Content{0, count, 0, shape.totalBytes / std::max<std::uint64_t>(shape.count, 1) * count};
  });
  for (const HolderId id : holdings.ids()) {
    Holding& holding = then.holdings[id];
    for (std::uint64_t* amount : {&holding.objects, &holding.items, &holding.largest})
      *amount -= std::min(*amount, added[id]);
  }
  return then;
}

}  // namespace gcdump
