#include "analyzer/inspect/holders_of.hpp"

#include <map>
#include <optional>
#include <set>

#include "analyzer/graph/dominator_tree.hpp"
#include "analyzer/graph/type_traits.hpp"
#include "analyzer/holders/naming.hpp"
#include "analyzer/holders/shape_path.hpp"

namespace gcdump {
namespace {

/// Each costs a scan of all references.
constexpr int kMaxJunctions = 3;

bool isStackRoot(const Snapshot& snapshot, RootId root) {
  return isSome(root) && snapshot.roots[root].kind == RootKind::Stack;
}

std::vector<RootId> stackRoots(const Snapshot& snapshot) {
  std::vector<RootId> roots;
  for (const RootId root : snapshot.roots.ids()) {
    if (isStackRoot(snapshot, root)) roots.push_back(root);
  }
  return roots;
}

/// Finds where the paths to an object come together. Whatever refers to that junction, and is alive without
/// it, must let go.
class JunctionSearch {
 public:
  JunctionSearch(const Heap& heap, ObjectId object, const RootSearch& search)
      : heap_(heap),
        snapshot_(heap.snapshot()),
        paths_(heap.paths()),
        dominators_(heap.dominators().dominators),
        search_(search),
        chain_(paths_.pathTo(object)) {}

  Holders run() {
    std::size_t position = chain_.size() - 1;
    for (int junctions = 1;; ++junctions) {
      while (position > 0 && dominators_[chain_[position]] == chain_[position - 1]) --position;
      findEntrances(chain_[position]);
      const ObjectId dominator = dominators_[chain_[position]];
      if (entrances_.size() > 1 || !isSome(dominator) || junctions == kMaxJunctions) break;
      // Both ways belong to one holder, as in a ring. The real choice lies further up.
      while (chain_[position] != dominator) --position;
    }
    Holders holders;
    for (const Entrance& entrance : entrances_) {
      if (search_.skipsStacks && isStackRoot(snapshot_, wayTo(chain_[position], entrance).root)) continue;
      if (holders.paths.size() == search_.limit) {
        ++holders.omitted;
      } else {
        holders.paths.push_back({entrance.holder, pathThrough(entrance, position)});
      }
    }
    return holders;
  }

 private:
  struct Entrance {
    std::string holder;
    ObjectId referrer;  ///< kNone for a root.
    RootId root;
  };

  /// From a root up to the junction, without it.
  struct Way {
    RootId root;
    std::vector<ObjectId> chain;
  };

  void addEntrance(Entrance entrance) {
    if (names_.insert(entrance.holder).second) entrances_.push_back(std::move(entrance));
  }

  void findEntrances(ObjectId junction) {
    entrances_.clear();
    names_.clear();
    BitSet<ObjectId> referrers = referrersOf(junction);
    std::vector<RootId> roots;
    for (const RootId id : snapshot_.roots.ids()) {
      const Root& root = snapshot_.roots[id];
      if (root.object != junction || !keepsAlive(root.kind)) continue;
      if (isSome(root.container)) referrers.erase(root.container);
      roots.push_back(id);
    }
    std::ranges::stable_sort(roots, {}, [&](RootId root) { return rootRank(snapshot_.roots[root]); });
    for (const RootId root : roots) addEntrance({rootName(snapshot_, root), kNone<ObjectId>, root});
    if (snapshot_.generationOf(junction) == Generation::Frozen)
      addEntrance({"frozen object", kNone<ObjectId>, kNone<RootId>});

    const ShapeTree& tree = ShapeTree::of(heap_);
    BitSet<ShapeId> done(tree.shapes.size());
    BitSet<ObjectId> dominated(snapshot_.objects.size());
    dominated.insert(junction);
    for (const ObjectId referrer : paths_.order) {
      if (!referrers.contains(referrer)) continue;
      const ShapeId shape = tree.shapeOf[referrer];
      if (done.contains(shape) || isDominated(referrer, dominated)) continue;
      done.insert(shape);
      const FieldId field = snapshot_.fieldOf(referrer, referenceBetween(snapshot_, referrer, junction));
      const TypeId type = snapshot_.objects.types[referrer];
      const bool isOwnField =
          isSome(field) && !heap_.traits().isContainer(type) && type != snapshot_.objects.types[junction];
      addEntrance(
          {isOwnField ? qualifiedFieldName(snapshot_, field) : holderName(heap_, tree.shapes[shape].holder),
           referrer});
    }
  }

  BitSet<ObjectId> referrersOf(ObjectId target) const {
    const ObjectTable& objects = snapshot_.objects;
    BitSet<ObjectId> referrers(objects.size());
    const auto* starts = objects.firstReference.begin();
    for (const auto* found = objects.targets.begin();
         (found = std::find(found, objects.targets.end(), target)) != objects.targets.end(); ++found) {
      const auto index = static_cast<std::uint32_t>(found - objects.targets.begin());
      if (starts[1] <= index) starts = std::upper_bound(starts, objects.firstReference.end(), index) - 1;
      referrers.insert(makeId<ObjectId>(starts - objects.firstReference.begin()));
    }
    return referrers;
  }

  /// Whether the object lies below one of `dominated`, which then takes in all that was passed.
  bool isDominated(ObjectId object, BitSet<ObjectId>& dominated) const {
    ObjectId above = object;
    while (isSome(above) && !dominated.contains(above)) above = dominators_[above];
    if (!isSome(above)) return false;
    while (dominated.insert(object)) object = dominators_[object];
    return true;
  }

  Way wayTo(ObjectId junction, const Entrance& entrance) {
    if (!isSome(entrance.referrer)) return {entrance.root};
    std::vector<ObjectId> chain = paths_.pathTo(entrance.referrer);
    if (std::ranges::find(chain, junction) != chain.end()) {
      if (!detours_) detours_ = PathTree::buildWithout(heap_, std::span(&junction, 1), {});
      chain = detours_->pathTo(entrance.referrer);
    }
    return {*paths_.roots.find(chain.front()), std::move(chain)};
  }

  RetentionPath pathThrough(const Entrance& entrance, std::size_t junctionPosition) {
    auto [root, chain] = wayTo(chain_[junctionPosition], entrance);
    chain.insert(chain.end(), chain_.begin() + static_cast<std::ptrdiff_t>(junctionPosition), chain_.end());
    return foldChain(heap_, chain, rootName(snapshot_, root));
  }

  const Heap& heap_;
  const Snapshot& snapshot_;
  const PathTree& paths_;
  const Column<ObjectId, ObjectId>& dominators_;
  const RootSearch& search_;
  std::vector<ObjectId> chain_;
  std::vector<Entrance> entrances_;
  std::set<std::string> names_;
  std::optional<PathTree> detours_;
};

}  // namespace

Holders holdersOf(const Heap& heap, ObjectId object, const RootSearch& search) {
  const PathTree& paths = heap.paths();
  if (!paths.isLive(object)) return {};
  if (search.findsAll) return JunctionSearch(heap, object, search).run();
  if (search.skipsStacks && isStackRoot(heap.snapshot(), *paths.roots.find(paths.pathTo(object).front()))) {
    const PathTree withoutStacks = PathTree::buildWithout(heap, {}, stackRoots(heap.snapshot()));
    if (!withoutStacks.isLive(object)) return {};
    return {{{"", retentionPath(heap, withoutStacks, object)}}};
  }
  return {{{"", retentionPath(heap, paths, object)}}};
}

Holders holdersOfTypes(const Heap& heap, const std::vector<TypeId>& types, const RootSearch& search) {
  const Snapshot& snapshot = heap.snapshot();
  const ShapeTree& tree = ShapeTree::of(heap);
  std::set<std::string_view> names;
  for (const TypeId type : types) names.insert(snapshot.types[type].name);

  struct Group {
    ShapeId largest;
    std::uint64_t count;
  };
  std::map<std::pair<HolderId, std::string_view>, Group> byHolder;
  for (const ShapeId id : tree.shapes.ids()) {
    const Shape& shape = tree.shapes[id];
    if (!names.contains(snapshot.types[shape.type].name)) continue;
    if (search.skipsStacks && isStackRoot(snapshot, tree.shapes[shapesAbove(tree, id).front()].root))
      continue;
    Group& group =
        byHolder.try_emplace({shape.holder, snapshot.types[shape.type].name}, Group{id, 0}).first->second;
    group.count += shape.count;
    if (shape.count > tree.shapes[group.largest].count) group.largest = id;
  }
  std::vector<Group> groups;
  groups.reserve(byHolder.size());
  for (const auto& [holder, group] : byHolder) groups.push_back(group);
  std::ranges::stable_sort(groups, std::greater{}, &Group::count);

  Holders holders{.omitted = groups.size() - std::min(groups.size(), search.limit)};
  for (const Group& group : std::span(groups).first(groups.size() - holders.omitted)) {
    holders.paths.push_back(
        {holderName(heap, tree.shapes[group.largest].holder), shapePath(heap, group.largest)});
    holders.paths.back().path.back().count = group.count;
  }
  return holders;
}

}  // namespace gcdump
