#include "analyzer/growth/growth.hpp"

#include <map>
#include <optional>

#include "analyzer/graph/type_traits.hpp"
#include "analyzer/growth/framework_caches.hpp"
#include "analyzer/growth/growth_finding.hpp"
#include "analyzer/growth/holder_history.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// Where neither the holder nor what it holds is the program's own, warm-up explains more.
constexpr std::int64_t kMinAddedInFramework = 100;
constexpr std::int64_t kMinBytesInFramework = 1'000'000;
constexpr std::int64_t kMinAddedInCache = 20'000;

class GrowthFinder {
 public:
  explicit GrowthFinder(const Series& series)
      : series_(series),
        snapshot_(series.last.snapshot()),
        traits_(series.last.traits()),
        tree_(ShapeTree::of(series.last)),
        history_(series),
        shapesByHolder_(tree_.holders.size()),
        acceptedAt_(tree_.holders.size(), kNotAccepted) {
    for (const ShapeId shape : tree_.shapes.ids())
      shapesByHolder_[tree_.shapes[shape].holder].push_back(shape);
  }

  std::vector<Growth> find() {
    // Holders are numbered breadth first, so each is judged after those above it.
    for (const HolderId holder : tree_.holders.ids()) {
      Trend trend = history_.ofHolder(holder);
      if (!trend.isGrowing() || isExplainedFromAbove(holder, trend)) continue;
      Candidate candidate{{.holder = holder}, std::move(trend)};
      choosePiles(candidate);
      if (hasOnlyMoved(candidate)) continue;
      acceptedAt_[holder] = candidates_.size();
      candidates_.push_back(std::move(candidate));
    }
    // A holder that is also reached by a shorter way was judged before the one that explains it.
    std::vector<Candidate> unexplained;
    for (const Candidate& candidate : candidates_) {
      const std::size_t index = std::exchange(acceptedAt_[candidate.growth.holder], kNotAccepted);
      if (isExplainedFromAbove(candidate.growth.holder, candidate.trend)) continue;
      acceptedAt_[candidate.growth.holder] = index;
      unexplained.push_back(candidate);
    }
    candidates_ = std::move(unexplained);
    joinListEnds();
    std::ranges::stable_sort(candidates_, std::greater{},
                             [](const Candidate& candidate) { return candidate.trend.addedBytes(); });

    std::vector<Growth> growths;
    for (Candidate& candidate : candidates_) {
      if (growths.size() == maxGrowths(series_)) break;
      const BitSet<ShapeId> below = tree_.withDescendants(candidate.growth.piles);
      chooseVictims(candidate, below);
      if (isFrameworksOwn(candidate, below)) continue;
      candidate.growth.finding = describeGrowth(series_, history_, candidate.growth, candidate.trend);
      growths.push_back(std::move(candidate.growth));
    }
    // A full list stays full, which is how the caller knows that it was cut.
    if (growths.size() < maxGrowths(series_)) dropSecondHolders(series_.last, growths);
    return growths;
  }

 private:
  static constexpr std::size_t kNotAccepted = SIZE_MAX;

  struct Candidate {
    Growth growth;
    Trend trend;
  };

  const Shape& pileOf(const Candidate& candidate) const {
    return tree_.shapes[candidate.growth.piles.front()];
  }

  /// Whether most of the growth lies below a holder that is already blamed, and only came along with its
  /// objects.
  bool isExplainedFromAbove(HolderId holder, const Trend& trend) const {
    std::uint64_t covered = 0;
    std::int64_t addedAbove = 0;
    for (const ShapeId shape : shapesByHolder_[holder]) {
      ShapeId above = shape;
      while (isSome(above) && acceptedAt_[tree_.shapes[above].holder] == kNotAccepted)
        above = tree_.shapes[above].parent;
      if (!isSome(above)) continue;
      covered += tree_.shapes[shape].count;
      addedAbove = std::max(addedAbove, candidates_[acceptedAt_[tree_.shapes[above].holder]].trend.added());
    }
    const std::int64_t addedObjects = changeBetween(trend.first().count, trend.last().count);
    return covered > 0 && static_cast<std::int64_t>(covered) * 2 >= addedObjects &&
           trend.followsOwners(addedAbove);
  }

  /// Of the shapes, those of the type that `score` rates highest, largest first.
  std::vector<ShapeId> ofBestType(std::vector<ShapeId> shapes, const auto& score) const {
    const ShapeId best = *std::ranges::max_element(shapes, {}, score);
    std::erase_if(shapes, [&](ShapeId shape) {
      return tree_.shapes[shape].holder != tree_.shapes[best].holder ||
             snapshot_.types[tree_.shapes[shape].type].name != snapshot_.types[tree_.shapes[best].type].name;
    });
    std::ranges::stable_sort(shapes, std::greater{},
                             [&](ShapeId shape) { return tree_.shapes[shape].count; });
    return shapes;
  }

  void choosePiles(Candidate& candidate) const {
    const std::vector<ShapeId>& shapes = shapesByHolder_[candidate.growth.holder];
    std::ranges::copy_if(shapes, std::back_inserter(candidate.growth.entries),
                         [&](ShapeId shape) { return tree_.isEntry(shape); });
    const std::int64_t addedObjects =
        changeBetween(candidate.trend.first().count, candidate.trend.last().count);
    // A dictionary's values say more than its keys and nodes, though all three grow alike.
    candidate.growth.piles = ofBestType(shapes, [&](ShapeId shape) {
      const Trend trend = history_.ofContent(shape);
      const TypeId type = tree_.shapes[shape].type;
      const std::int64_t added = changeBetween(trend.first().count, trend.last().count);
      const bool isMajor = added > 0 && added * 8 >= addedObjects;
      const bool isLeaf = tree_.shapes[shape].count == tree_.shapes[shape].totalCount;
      // A list of numbers is named for itself, whether or not its array happened to double.
      const bool gainedItems = !isMajor && trend.last().items > trend.first().items;
      return std::tuple(isMajor, gainedItems, isMajor && traits_.isUserType(type),
                        isMajor && (isLeaf || !traits_.isPlumbing(type)),
                        isMajor ? changeBetween(trend.first().totalBytes, trend.last().totalBytes)
                                : changeBetween(trend.first().bytes, trend.last().bytes));
    });
  }

  /// The holder gained objects, but the heap did not: they came from another holder, or a path got shorter.
  bool hasOnlyMoved(const Candidate& candidate) const {
    const Type& type = snapshot_.types[pileOf(candidate).type];
    // Strings and buffers come and go everywhere, so a leak of them can hide in a falling total.
    if (type.kind == TypeKind::String || type.kind == TypeKind::Array) return false;
    const Trend pile = history_.ofContent(candidate.growth.piles.front());
    const std::int64_t added = changeBetween(pile.first().count, pile.last().count);
    return added > 0 && history_.addedOfType(type.name) * 2 < added;
  }

  bool leadsInto(const Candidate& from, const Candidate& into) const {
    const BitSet<ObjectId> targets(snapshot_.objects.size(), objectsOf(series_.last, into.growth.piles));
    return std::ranges::any_of(objectsOf(series_.last, from.growth.piles), [&](ObjectId source) {
      return std::ranges::any_of(snapshot_.objects.targetsOf(source),
                                 [&](ObjectId target) { return targets.contains(target); });
    });
  }

  /// A list that is entered from both ends is split between two holders. The one that walks it forwards is
  /// kept.
  void joinListEnds() {
    const auto ownerOf = [&](const Candidate& candidate) {
      const FieldId field = tree_.shapes[tree_.holders[candidate.growth.holder].entry].field;
      return isSome(field) ? snapshot_.fields[field].declaringType : kNone<TypeId>;
    };
    // A framework class may keep like things in several lists, as the timer queue does by due time.
    const auto areSiblings = [&](const Candidate& one, const Candidate& other) {
      return !tree_.holders[one.growth.holder].isUsers && !tree_.holders[other.growth.holder].isUsers &&
             ownerOf(one) == ownerOf(other);
    };
    std::ranges::stable_sort(candidates_, {},
                             [&](const Candidate& candidate) { return pileOf(candidate).foldsBackwards; });
    std::vector<Candidate> joined;
    for (Candidate& candidate : candidates_) {
      const Shape& pile = pileOf(candidate);
      const auto front = std::ranges::find_if(joined, [&](const Candidate& other) {
        return isSome(pile.foldedExample) && isSome(pileOf(other).foldedExample) &&
               pileOf(other).type == pile.type &&
               (areSiblings(other, candidate) || leadsInto(other, candidate) || leadsInto(candidate, other));
      });
      if (front == joined.end()) {
        joined.push_back(std::move(candidate));
        continue;
      }
      front->trend += candidate.trend;
      std::ranges::copy(candidate.growth.entries, std::back_inserter(front->growth.entries));
      std::ranges::copy(candidate.growth.piles, std::back_inserter(front->growth.piles));
    }
    candidates_ = std::move(joined);
  }

  /// Below a pile of the framework's objects, the nearest of the program's own types that grew about as much.
  void chooseVictims(Candidate& candidate, const BitSet<ShapeId>& below) const {
    Growth& growth = candidate.growth;
    growth.victims = growth.piles;
    if (traits_.isUserType(pileOf(candidate).type)) return;
    const Trend pile = history_.ofContents(growth.piles);
    const std::int64_t added = changeBetween(pile.first().count, pile.last().count);
    std::map<std::string, std::vector<ShapeId>> byType;
    for (const ShapeId shape : tree_.shapes.ids()) {
      const TypeId type = tree_.shapes[shape].type;
      if (below.contains(shape) && traits_.isUserType(type))
        byType[snapshot_.types[type].name].push_back(shape);
    }
    std::optional<std::pair<bool, ShapeId>> best;
    for (auto& [name, shapes] : byType) {
      std::int64_t count = 0;
      for (const ShapeId shape : shapes) count += static_cast<std::int64_t>(tree_.shapes[shape].count);
      const std::pair rank(name.find("<>") != std::string_view::npos, shapes.front());  // Closures say least.
      if (added <= 0 || std::min(count, history_.addedOfType(name)) * 2 < added || (best && *best < rank))
        continue;
      best = rank;
      growth.victims = shapes;
    }
    std::ranges::stable_sort(growth.victims, std::greater{},
                             [&](ShapeId shape) { return tree_.shapes[shape].count; });
  }

  bool isFrameworksOwn(const Candidate& candidate, const BitSet<ShapeId>& below) const {
    // Load contexts that stay are no warm-up, even in a cache.
    const std::string loader = "System.Reflection.LoaderAllocator";
    if (history_.addedOfType(loader) > 1) {
      bool holdsLoader = false;
      below.forEach(
          [&](ShapeId shape) { holdsLoader |= snapshot_.types[tree_.shapes[shape].type].name == loader; });
      if (holdsLoader) return false;
    }
    if (isFrameworkCache(series_.last, candidate.growth.holder) &&
        !areInternedStrings(series_.last, candidate.growth.piles.front())) {
      return candidate.trend.added() < kMinAddedInCache;
    }
    const bool isUsers = tree_.holders[candidate.growth.holder].isUsers ||
                         traits_.isUserType(tree_.shapes[candidate.growth.victims.front()].type);
    return !isUsers && candidate.trend.added() < kMinAddedInFramework &&
           candidate.trend.addedBytes() < kMinBytesInFramework;
  }

  const Series& series_;
  const Snapshot& snapshot_;
  const TypeTraits& traits_;
  const ShapeTree& tree_;
  HolderHistory history_;
  IdVector<HolderId, std::vector<ShapeId>> shapesByHolder_;
  IdVector<HolderId, std::size_t> acceptedAt_;  ///< Into `candidates_`, until they are joined.
  std::vector<Candidate> candidates_;
};

}  // namespace

std::size_t maxGrowths(const Series& series) {
  return std::max<std::size_t>(100, 1'000'000'000 / (series.last.snapshot().objects.size() + 1));
}

std::vector<Growth> findGrowth(const Series& series) {
  return series.isComparable ? GrowthFinder(series).find() : std::vector<Growth>{};
}

}  // namespace gcdump
