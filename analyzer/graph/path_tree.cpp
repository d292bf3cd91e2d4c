#include "analyzer/graph/path_tree.hpp"

#include <array>
#include <map>

#include "analyzer/graph/cached_index.hpp"
#include "analyzer/graph/type_traits.hpp"

namespace gcdump {
namespace {

constexpr int kFinalizerRank = 3, kFrozenRank = 4, kConservativeRank = 5;

struct Seed {
  ObjectId object;
  RootId root;
};

/// Stale words are mostly what recent calls have left in the inner frames of a library's methods. So the
/// program's own frames come first, then the outer ones, and registers last.
void sortByCredibility(const Heap& heap, std::vector<Seed>& conservative) {
  const auto& roots = heap.snapshot().roots;
  std::map<ThreadId, Address> outermost;
  for (const Seed& seed : conservative) {
    Address& slot = outermost[roots[seed.root].thread];
    slot = std::max(slot, roots[seed.root].slot);
  }
  std::ranges::stable_sort(conservative, {}, [&](const Seed& seed) {
    const Root& root = roots[seed.root];
    return std::pair(!heap.traits().isProgramMethod(root.method), outermost[root.thread] - root.slot);
  });
}

/// The seeds of each rank. Within one, the program's own statics come first, so that they win ties. The
/// order in which a dump lists its roots has no part in it.
std::vector<std::vector<Seed>> seedsByRank(const Heap& heap, std::span<const RootId> removedRoots) {
  const Snapshot& snapshot = heap.snapshot();
  const TypeTraits& traits = heap.traits();
  BitSet<RootId> removed(snapshot.roots.size());
  for (const RootId root : removedRoots) removed.insert(root);

  std::vector<std::vector<Seed>> seeds(kConservativeRank + 1);
  for (const RootId id : snapshot.roots.ids()) {
    const Root& root = snapshot.roots[id];
    if (keepsAlive(root.kind) && isSome(root.object) && !removed.contains(id)) {
      seeds[rootRank(root)].push_back({root.object, id});
    }
  }
  const auto placeOf = [&](const Seed& seed) {
    const Root& root = snapshot.roots[seed.root];
    const Field* field = isSome(root.field) ? &snapshot.fields[root.field] : nullptr;
    const bool hasClass = field != nullptr && isSome(field->declaringType);
    return std::tuple(!traits.isProgramField(root.field), root.kind,
                      hasClass ? std::string_view(snapshot.types[field->declaringType].name) : "",
                      field != nullptr ? std::string_view(field->name) : "", seed.object,
                      !traits.isProgramMethod(root.method), root.slot);
  };
  std::ranges::sort(seeds[0], {}, placeOf);
  for (std::vector<Seed>& rank : std::span(seeds).subspan(1)) {
    // There may be millions of these, and their objects mostly differ.
    std::ranges::sort(rank, [&](const Seed& one, const Seed& other) {
      return one.object != other.object ? one.object < other.object : placeOf(one) < placeOf(other);
    });
  }
  sortByCredibility(heap, seeds[kConservativeRank]);
  for (const Region& region : snapshot.gc.regions) {
    if (region.generation != Generation::Frozen) continue;
    for (const ObjectId object : snapshot.objectsIn(region.start, region.end)) {
      seeds[kFrozenRank].push_back({object, kNone<RootId>});
    }
  }
  return seeds;
}

/// A thread's table of its values of all ThreadLocal objects is a short cut to what their owners hold, such
/// as the items of a ConcurrentBag.
bool isTableOfThreadLocals(const Snapshot& snapshot, ObjectId object) {
  const std::string& name = snapshot.typeOf(object).name;
  return name.starts_with("System.Threading.ThreadLocal<") && name.ends_with(">.LinkedSlotVolatile[]");
}

SparseColumn<RootId> bestRoots(const std::vector<std::vector<Seed>>& seedsByRank) {
  std::vector<Seed> all;
  for (const auto& seeds : seedsByRank) all.insert(all.end(), seeds.begin(), seeds.end());
  std::ranges::stable_sort(all, {}, &Seed::object);
  SparseColumn<RootId> best;
  for (const Seed& seed : all) {
    if (best.size() == 0 || best.objects.back() != seed.object) best.add(seed.object, seed.root);
  }
  return best;
}

/// References are followed in batches. Whether a target is new then takes no branch, which could not be
/// predicted, and no wait, because its bits were asked for when it joined the batch.
class Search {
 public:
  Search(const ObjectTable& objects, PathTree& tree)
      : objects_(objects),
        order_(tree.order.data()),
        parents_(tree.parents.data()),
        live_(tree.live.words.data()),
        shared_(tree.shared.words.data()) {}

  /// Works off the queue `order[next, end)`, and returns its new end.
  std::size_t run(std::size_t next, std::size_t end) {
    for (std::size_t size = 0; next < end; ++next) {
      prefetchReferences(objects_, order_, next, end);
      const ObjectId source = order_[next];
      for (const ObjectId target : objects_.targetsOf(source)) {
        __builtin_prefetch(live_ + raw(target) / 64, 1);
        __builtin_prefetch(shared_ + raw(target) / 64, 1);
        batch_[size++] = {source, target};
        if (size == batch_.size()) end = follow(std::exchange(size, 0), end);
      }
      if (next + 1 == end) end = follow(std::exchange(size, 0), end);
    }
    return end;
  }

 private:
  struct Step {
    ObjectId source;
    ObjectId target;
  };

  std::size_t follow(std::size_t size, std::size_t end) {
    std::size_t added = 0;
    for (std::size_t index = 0; index < size; ++index) {
      const Step step = batch_[index];
      const std::size_t word = raw(step.target) / 64;
      const std::uint64_t bit = std::uint64_t{1} << (raw(step.target) % 64);
      const std::uint64_t seen = live_[word] & bit;
      live_[word] |= bit;
      shared_[word] |= seen;
      batch_[added] = step;
      added += seen == 0 ? 1 : 0;
    }
    for (const Step step : std::span(batch_).first(added)) {
      order_[end++] = step.target;
      parents_[raw(step.target)] = step.source;
    }
    return end;
  }

  const ObjectTable& objects_;
  ObjectId* order_;
  ObjectId* parents_;
  std::uint64_t* live_;
  std::uint64_t* shared_;
  std::array<Step, 128> batch_{};
};

}  // namespace

int rootRank(const Root& root) {
  if (isStatic(root.kind)) return 0;
  if (root.kind == RootKind::Stack) return root.isConservative ? kConservativeRank : 2;
  return root.kind == RootKind::FinalizerQueue ? kFinalizerRank : 1;
}

PathTree PathTree::build(const Heap& heap) {
  return buildWithout(heap, {}, {});
}

PathTree PathTree::buildWithout(const Heap& heap, std::span<const ObjectId> removed,
                                std::span<const RootId> removedRoots) {
  const ObjectTable& objects = heap.snapshot().objects;
  const auto seeds = seedsByRank(heap, removedRoots);
  PathTree tree{.live = BitSet<ObjectId>(objects.size()),
                .shared = BitSet<ObjectId>(objects.size()),
                .order = Column<ObjectId>(objects.size()),
                .parents = Column<ObjectId, ObjectId>(objects.size()),
                .roots = bestRoots(seeds)};
  for (const ObjectId object : removed) tree.live.insert(object);

  std::size_t end = 0;
  Search search(objects, tree);
  const auto searchFrom = [&](std::span<const Seed> together) {
    const std::size_t start = end;
    for (const Seed& seed : together) {
      if (tree.live.insert(seed.object)) {
        tree.parents[seed.object] = seed.object;
        tree.order[end++] = seed.object;
      } else {
        tree.shared.insert(seed.object);
      }
    }
    end = search.run(start, end);
  };
  std::vector<ObjectId> heldBack;
  for (const Seed& seed : seeds[0]) {
    if (isTableOfThreadLocals(heap.snapshot(), seed.object) && tree.live.insert(seed.object))
      heldBack.push_back(seed.object);
  }
  for (int rank = 0; rank < kConservativeRank; ++rank) {
    if (rank == kFinalizerRank) {
      for (const ObjectId table : heldBack) tree.order[end++] = tree.parents[table] = table;
      end = search.run(end - heldBack.size(), end);
    }
    searchFrom(seeds[rank]);
  }
  // One at a time, or a stale word that points into a structure would take it from its real holder.
  for (const Seed& seed : seeds[kConservativeRank]) searchFrom({&seed, 1});
  for (const ObjectId object : removed) tree.live.erase(object);
  tree.order.resize(end);
  return tree;
}

std::vector<ObjectId> PathTree::pathTo(ObjectId object) const {
  std::vector<ObjectId> path = {object};
  while (!startsPath(path.back())) path.push_back(parents[path.back()]);
  std::ranges::reverse(path);
  return path;
}

const PathTree& Heap::paths() const {
  return cachedIndex<PathTree>(*this, "paths", "Finding paths from roots");
}

}  // namespace gcdump
