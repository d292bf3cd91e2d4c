// The collector's own bookkeeping: regions, cards and finalization.
#pragma once

#include <cstdint>
#include <vector>

#include "dumpfmt/base/column.hpp"

namespace gcdump {

/// Stored in dumps: add at the end only.
enum class Generation : std::uint8_t { Gen0, Gen1, Gen2, Large, Pinned, Frozen, Unknown };

/// A stretch of the heap in one generation. What its objects do not fill is free space.
struct Region {
  Address start{};
  Address end{};
  Generation generation = Generation::Unknown;
  std::uint32_t heap = 0;  ///< Which of server GC's heaps.

  static void describe(auto& table) {
    table.member("start", &Region::start);
    table.member("end", &Region::end);
    table.member("generation", &Region::generation);
    table.member("heap", &Region::heap);
  }
};

inline constexpr std::uint64_t kCardSize = 256;

struct GcState {
  std::vector<Region> regions;  ///< In address order.
  /// The first address of each set card over gen1 and older, ascending.
  Column<Address> dirtyCards;
  /// Objects with a finalizer that have not died yet, ascending. Those ready to run are FinalizerQueue roots.
  Column<ObjectId> registeredForFinalization;
  /// Objects in either queue on which GC.SuppressFinalize was called, ascending.
  Column<ObjectId> suppressedFinalization;
  /// The write barrier's machine code, where the source has it.
  Column<std::uint8_t> writeBarrier;
  Address writeBarrierAddress{};

  static void describe(auto& archive, auto& self) {
    archive.table("regions", self.regions);
    archive.ascending("cards.dirty", self.dirtyCards);
    archive.ascending("finalization.registered", self.registeredForFinalization);
    archive.ascending("finalization.suppressed", self.suppressedFinalization);
    archive.column("write_barrier.code", self.writeBarrier);
    archive.value("write_barrier.address", self.writeBarrierAddress);
  }
};

}  // namespace gcdump
