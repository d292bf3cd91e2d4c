// What the verdict on holders and the rules share while they work on one series of dumps.
#pragma once

#include <map>

#include "analyzer/findings/suspect.hpp"
#include "analyzer/graph/type_traits.hpp"

namespace gcdump {

struct InquiryOptions {
  std::span<const Pattern> patterns;  ///< The user's own.
  /// The dumps were taken between operations, with nothing in flight, so counts do not swing.
  bool isSettled = false;
};

/// All ids are the last dump's.
class Inquiry {
 public:
  Inquiry(const Series& dumps, InquiryOptions chosen);

  const Series& series;
  const InquiryOptions options;
  const Heap& heap;
  const Snapshot& snapshot;
  const TypeTraits& traits;
  const ShapeTree& tree;
  const Ledger ledger;

  /// Only where every dump has them. Tests share their process with a runner, and are judged by objects
  /// alone.
  bool countsNativeBytes() const;
  const std::string& typeNameOf(ShapeId shape) const { return snapshot.types[tree.shapes[shape].type].name; }
  TypeKind kindOf(ShapeId shape) const { return snapshot.types[tree.shapes[shape].type].kind; }
  std::span<const ShapeId> childrenOf(ShapeId shape) const;
  /// The kind of root that the shape's path starts at. Other for frozen objects and singletons.
  RootKind rootKindOf(ShapeId shape) const;
  /// Whether the program's own field, local or handle holds the shape, or the few objects that own it.
  bool isHeldByProgram(ShapeId shape) const;
  /// Whether a type or field with "Pool" in its name holds the shape.
  bool isPooled(ShapeId shape) const;
  /// Live objects by their shapes.
  std::map<ShapeId, std::vector<ObjectId>> groupByShape(std::span<const ObjectId> objects) const;

  /// The history of any other figure, for the judge. Of the last dump alone, unless every dump has the fact.
  HolderHistory read(const std::function<std::uint64_t(const Summary&)>& figure,
                     std::optional<Fact> needs = {}) const;
  /// Gives a finding about threads or assemblies the areas that they take up: in a series, by how much those
  /// grew.
  void addCost(Finding& finding, std::initializer_list<Area> areas) const;
  /// For a figure that counts some of the objects of a type, taken to be the newest. Empty without ages.
  std::vector<Cohort> cohortsOfNewest(std::string_view typeName, std::uint64_t count) const;

  /// The verdict on each account.
  IdVector<AccountId, Verdict> verdicts;
  /// The holders that are worth a finding, each with it.
  std::vector<Suspect> suspects;
  /// Findings that belong to no holder.
  std::vector<Finding> findings;

  /// Makes the suspects that are only symptoms of `finding` a part of it, and returns them.
  std::vector<Suspect> takeSymptoms(Finding& finding, const std::function<bool(const Suspect&)>& isSymptom);
  /// One bug is one finding: marks the shapes and all below them as accounted for.
  void blame(std::span<const ShapeId> tops);
  bool isBlamed(ShapeId shape) const { return blamed_.contains(shape); }
  /// A finding about `victims`, of which the first has this shape. Its holder is the shape's.
  Finding describe(std::string_view rule, ShapeId shape, std::span<const ObjectId> victims) const;

 private:
  std::vector<ShapeId> children_;  ///< Grouped by parent.
  std::vector<std::uint32_t> firstChild_;
  BitSet<ShapeId> blamed_;
};

/// For a counter that only rises: what happened between the dumps, or with one dump since the start.
std::uint64_t recentOf(const HolderHistory& counter);
/// Judges a figure that may swing by so much in a healthy program. If it accumulates, makes a leak of the
/// finding.
bool judgeFigure(HolderHistory figure, std::uint64_t swing, Finding& finding);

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
