// Cached indexes that list objects by type and by dominator.
#pragma once

#include "analyzer/graph/heap.hpp"

namespace gcdump {

/// Each group is in address order.
struct ObjectGroups {
  Column<std::uint32_t> firstMember;
  Column<ObjectId> members;

  std::span<const ObjectId> group(std::size_t index) const {
    return {members.data() + firstMember[index], members.data() + firstMember[index + 1]};
  }

  static void describe(auto& archive, auto& self) {
    archive.column("first_member", self.firstMember);
    archive.column("members", self.members);
  }
};

struct InstanceIndex : ObjectGroups {
  /// Garbage too.
  std::span<const ObjectId> ofType(TypeId type) const { return group(raw(type)); }

  static const InstanceIndex& of(const Heap& heap);
  static InstanceIndex build(const Heap& heap);
};

struct DominatedIndex : ObjectGroups {
  /// The objects whose nearest dominator this is. For kNone, the live objects that have none.
  std::span<const ObjectId> below(ObjectId dominator) const {
    return group(isSome(dominator) ? raw(dominator) + std::size_t{1} : 0);
  }

  static const DominatedIndex& of(const Heap& heap);
  static DominatedIndex build(const Heap& heap);
};

}  // namespace gcdump
