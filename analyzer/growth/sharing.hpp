// What if a holder let go?
#pragma once

#include "analyzer/growth/shape_tree.hpp"

namespace gcdump {

struct Sharing {
  /// Holders outside that also lead to the victims, the one with most references first.
  std::vector<HolderId> otherHolders;
  /// Of the memory that is attributed to the holder: what nothing else reaches, and all of it.
  std::uint64_t bytesFreedAlone = 0;
  std::uint64_t bytesFreedTogether = 0;
};

/// Takes away the references into `entries`, and sees what still reaches the objects of `victims` below them.
/// Costs a scan of all references.
Sharing findSharing(const Heap& heap, std::span<const ShapeId> entries, std::span<const ShapeId> victims);

}  // namespace gcdump
