// What one dump says of the memory outside its objects, under names that mean the same in every dump.
#pragma once

#include <map>

#include "analyzer/history/gauges.hpp"

namespace gcdump {

/// The bytes that live objects own are not here, but with their holders in the Census.
struct NativeCensus {
  std::vector<AreaSize> areas;
  MallocTotals malloc;
  std::vector<Tally> abandonedOwners;  ///< By type. See NativeClaims::abandoned.
  std::vector<Tally> abandonedBytes;   ///< Likewise.
  std::vector<Tally> unownedBytes;     ///< By the key of NativeClaims::unowned.
  std::vector<LostChunks> lost;

  std::uint64_t bytesIn(Area area) const;

  static NativeCensus take(const Heap& heap);
  static void describe(auto& archive, auto& self) {
    archive.table("areas", self.areas);
    archive.record("malloc", self.malloc);
    archive.table("abandoned_owners", self.abandonedOwners);
    archive.table("abandoned_bytes", self.abandonedBytes);
    archive.table("unowned_bytes", self.unownedBytes);
    archive.table("lost_chunks", self.lost);
  }
};

/// The malloc that no holder answers for.
struct NativeClaims {
  /// Owners that nothing but a coming finalizer has a use for, by the name of their type. Any other dead
  /// object frees nothing, and its pointer may be stale.
  std::map<std::string, SparseColumn<std::uint64_t>> abandoned;
  /// The samples whose memory no such or live object leads to, oldest first, by the method to blame.
  std::map<std::string, std::vector<const MallocSample*>> unowned;

  static const NativeClaims& of(const Heap& heap);
};

}  // namespace gcdump
