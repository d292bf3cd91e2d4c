// Counts and bytes per type and per generation.
#pragma once

#include <functional>

#include "analyzer/graph/heap.hpp"

namespace gcdump {

struct Totals {
  std::uint64_t liveCount = 0;
  std::uint64_t liveBytes = 0;
  std::uint64_t deadCount = 0;
  std::uint64_t deadBytes = 0;
  /// What rounds sizes up to a multiple of 8. SOS leaves it out, and so do the other figures.
  std::uint64_t paddingBytes = 0;

  Totals& operator+=(const Totals& other);

  static void describe(auto& table) {
    table.member("live_count", &Totals::liveCount);
    table.member("live_bytes", &Totals::liveBytes);
    table.member("dead_count", &Totals::deadCount);
    table.member("dead_bytes", &Totals::deadBytes);
    table.member("padding_bytes", &Totals::paddingBytes);
  }
};

struct TypeTotals {
  /// Scaled up for a sampled source, as is `all`.
  IdVector<TypeId, Totals> byType;
  Totals all;
  /// One for each of GcState::regions.
  std::vector<Totals> byRegion;
  /// Every instance of a type lies in `[firstInstance, endOfInstances)`.
  Column<std::uint32_t, TypeId> firstInstance;
  Column<std::uint32_t, TypeId> endOfInstances;

  static TypeTotals build(const Heap& heap);
  static void describe(auto& archive, auto& self) {
    archive.table("by_type", self.byType);
    archive.record("all", self.all);
    archive.table("by_region", self.byRegion);
    archive.column("first_instance", self.firstInstance);
    archive.column("end_of_instances", self.endOfInstances);
  }
};

/// What `amount`, measured on the objects of a type in a snapshot, comes to in the process.
std::uint64_t scaledBySampling(const Snapshot& snapshot, TypeId type, std::uint64_t amount);

enum class Liveness : std::uint8_t { Live, Dead, Any };

/// The instances of the types that `wanted` accepts, ascending. One scan, over only the stretch that has any.
std::vector<ObjectId> instancesOf(const Heap& heap, const std::function<bool(TypeId)>& wanted,
                                  Liveness liveness = Liveness::Live);

}  // namespace gcdump
