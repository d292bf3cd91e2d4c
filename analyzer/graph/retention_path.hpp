// A path from a root, named as the source reads and folded to a few lines.
#pragma once

#include <string>
#include <vector>

#include "analyzer/graph/path_tree.hpp"

namespace gcdump {

struct PathStep {
  /// The root ("static Chat.Room.MessagePosted"), or the way from the step before
  /// ("._invocationList[*]._target").
  std::string edge;
  std::string type;
  Address address{};  ///< Of the object that this step reaches, or of one of them.
  /// How many objects the step stands for.
  std::uint64_t count = 1;
  /// More than 1 where a chain of like references was folded: how many it has.
  std::uint64_t hops = 1;
};

using RetentionPath = std::vector<PathStep>;

/// The path that `paths` has to a live object.
RetentionPath retentionPath(const Heap& heap, const PathTree& paths, ObjectId object);
inline RetentionPath retentionPath(const Heap& heap, ObjectId object) {
  return retentionPath(heap, heap.paths(), object);
}

/// Folds any chain of objects of which each refers to the next. The first step's edge is `start`.
RetentionPath foldChain(const Heap& heap, std::span<const ObjectId> chain, std::string start);

/// Appends a step, or lets it replace the last one when that is only the inside of a collection or delegate.
void appendStep(RetentionPath& path, PathStep step, bool lastIsInternal);

/// "Chat.Room.MessagePosted", or the bare name where the source lacks the declaring class.
std::string qualifiedFieldName(const Snapshot& snapshot, FieldId field);
std::string methodName(const Snapshot& snapshot, MethodId method);
/// "pinned handle"
std::string_view rootKindName(RootKind kind);
/// "static Chat.Room.MessagePosted", "local in Shop.Cart.Pay (thread 4211)". For kNone, "frozen object".
std::string rootName(const Snapshot& snapshot, RootId root);
/// "._name", "[12].value", "[dependent handle]". Without `showsIndex`, "[*].value".
std::string referenceName(const Snapshot& snapshot, ObjectId source, const Reference& reference,
                          bool showsIndex = true);
/// The first reference from `source` to `target`. There must be one.
Reference referenceBetween(const Snapshot& snapshot, ObjectId source, ObjectId target);

}  // namespace gcdump
