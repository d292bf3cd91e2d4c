// What the rules share while they work on one series of dumps.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "analyzer/graph/type_traits.hpp"
#include "analyzer/growth/growth.hpp"

namespace gcdump {

/// One figure in each dump that can be compared, oldest first. Never empty.
struct Readings {
  std::vector<std::uint64_t> values;

  bool isSeries() const { return values.size() > 1; }
  std::uint64_t last() const { return values.back(); }
  /// From the first dump to the last.
  std::int64_t added() const;
  /// For a counter that only rises: what happened between the dumps, or with one dump since the start.
  std::uint64_t recent() const;
  /// Whether it rose in every interval, and by `least` in all.
  bool rises(std::int64_t least) const;
  /// Makes a leak of the finding, with this as the history of its count.
  void showGrowth(Finding& finding) const;
};

/// All ids are the last dump's.
class Inquiry {
 public:
  explicit Inquiry(const Series& dumps);

  const Series& series;
  const Heap& heap;
  const Snapshot& snapshot;
  const TypeTraits& traits;
  const ShapeTree& tree;

  const std::string& typeNameOf(ShapeId shape) const { return snapshot.types[tree.shapes[shape].type].name; }
  TypeKind kindOf(ShapeId shape) const { return snapshot.types[tree.shapes[shape].type].kind; }
  /// Whether the type is the framework's class of that name, such as "CallbackNode". Namespace, outer class
  /// and type arguments are left out, since some sources lose them.
  bool is(TypeId type, std::string_view className) const;
  bool is(ShapeId shape, std::string_view className) const {
    return isSome(shape) && is(tree.shapes[shape].type, className);
  }
  std::span<const ShapeId> childrenOf(ShapeId shape) const;
  /// The shape at or above this one that hangs directly from its holder.
  ShapeId entryOf(ShapeId shape) const;
  /// The kind of root that the shape's path starts at. Other for frozen objects.
  RootKind rootKindOf(ShapeId shape) const;
  /// Whether the program's own field, local or handle holds the shape, at most a few framework fields apart.
  bool isHeldByUser(ShapeId shape) const;
  /// Whether a type or field with "Pool" in its name holds the shape.
  bool isPooled(ShapeId shape) const;
  /// Live objects by their shapes. One scan, unless there are none.
  std::map<ShapeId, std::vector<ObjectId>> groupByShape(std::span<const ObjectId> objects) const;
  /// What the objects of the shapes retain together. One scan.
  std::uint64_t retainedBy(std::span<const ShapeId> shapes) const;

  /// Of the last dump alone, unless the series is comparable and every dump has the fact.
  Readings read(const std::function<std::uint64_t(const Summary&)>& figure,
                std::optional<Fact> needs = {}) const;

  /// Holders where objects pile up, each with its finding. Without growth, its confidence is NoGrowth.
  std::vector<Growth> piles;
  /// Findings that belong to no pile.
  std::vector<Finding> findings;

  /// Removes the piles that are only symptoms of what the caller reports, and returns them.
  std::vector<Growth> takePiles(const std::function<bool(const Growth&)>& isSymptom);
  /// One bug is one finding: marks the shapes and all below them as accounted for.
  void blame(std::span<const ShapeId> tops);
  bool isBlamed(ShapeId shape) const { return blamed_.contains(shape); }

  /// Sets type, example and path to those of a shape.
  void pointAt(Finding& finding, ShapeId shape) const;
  /// A finding about `victims`, of which the first has this shape. Its holder is the shape's.
  Finding describe(std::string_view rule, ShapeId shape, std::span<const ObjectId> victims) const;

 private:
  std::vector<ShapeId> children_;  ///< Grouped by parent.
  std::vector<std::uint32_t> firstChild_;
  BitSet<ShapeId> blamed_;
};

/// "1,500 Chat.Connection (+1,000)"
std::string countedVictims(const Finding& finding);

/// The key with the highest count. The map must not be empty.
template <class Key>
Key commonest(const std::map<Key, std::uint64_t>& counts) {
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

/// At most `limit` of the items, evenly spread.
template <class T>
std::vector<T> evenSample(const std::vector<T>& items, std::size_t limit) {
  std::vector<T> sample(std::min(items.size(), limit));
  for (std::size_t index = 0; index < sample.size(); ++index)
    sample[index] = items[index * items.size() / sample.size()];
  return sample;
}

}  // namespace gcdump
