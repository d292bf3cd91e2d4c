// What if a holder let go?
#pragma once

#include "analyzer/graph/retention.hpp"
#include "analyzer/holders/shape_tree.hpp"

namespace gcdump {

struct Sharing {
  Retention retention;
  /// Other holders that keep a good part of the victims alive, the one that keeps most first.
  std::vector<HolderId> otherHolders;
};

/// `holding` are the objects that the holder itself refers to, and `victims` lie below them.
Sharing findSharing(const Heap& heap, std::span<const ObjectId> holding, std::span<const ObjectId> victims);

}  // namespace gcdump
