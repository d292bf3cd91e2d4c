// Questions about a holder where objects pile up. Shapes answer all but those that say otherwise.
#pragma once

#include "analyzer/rules/inquiry.hpp"

namespace gcdump {

class Pile {
 public:
  Pile(const Inquiry& owner, const Growth& piled) : inquiry(owner), growth(piled) {}

  const Inquiry& inquiry;
  const Growth& growth;

  /// What piles up directly in the holder, such as a timer.
  ShapeId item() const { return growth.piles.front(); }
  /// What should be gone, such as the timer's state.
  ShapeId victim() const { return growth.victims.front(); }
  /// What the holder's field refers to: a collection, a delegate or the first item.
  ShapeId entry() const { return inquiry.entryOf(item()); }
  /// What has the holder's field. kNone for a root.
  ShapeId owner() const { return inquiry.tree.shapes[entry()].parent; }
  /// Empty for a handle, a local, or a source without fields.
  std::string_view fieldName() const;

  bool hasGrown() const { return growth.finding.confidence != Confidence::NoGrowth; }
  bool hasUserVictims() const { return inquiry.traits.isUserType(inquiry.tree.shapes[victim()].type); }
  /// Whether the items lie in a container of this framework class.
  bool isInside(std::string_view className) const;
  /// The nearest shape at or below the items that most of them have, and that `wanted` accepts. Else kNone.
  ShapeId carried(const std::function<bool(ShapeId)>& wanted) const;
  ShapeId carried(std::string_view className) const;

  /// Whether most items have an owner of this framework class that has died, so that its finalizer will take
  /// them out after the next collection.
  bool awaitsFinalizersOf(std::string_view className) const;

  /// The program's own method that most items would call or resume, or "". One scan.
  std::string callback() const;
};

/// "Rpc.Client.CallAsync" for the task in which that method is suspended. Otherwise "".
std::string suspendedMethodOf(std::string_view typeName);

/// The pile that the objects of a shape belong to, for a finding that rests on no growth: the topmost shape
/// on their path that has about as many objects. Its finding is empty.
Growth pileAround(const Inquiry& inquiry, ShapeId victims, std::uint64_t count);

/// Every holder with several times more objects of one shape than it has owners, the largest first. Their
/// findings are empty.
std::vector<Growth> findStandingPiles(const Inquiry& inquiry);

}  // namespace gcdump
