#pragma once

#include <map>

#include "analyzer/graph/heap.hpp"

namespace gcdump {

/// Any program has some malloc that waits for finalizers between two collections. From this much on, for one
/// type, it is a finding.
inline constexpr std::uint64_t kLeastAbandonedBytes = 4'000'000;

/// The instances of one type that are in either finalization queue, and what a recorder saw of earlier ones.
struct FinalizableInstances {
  std::vector<ObjectId> objects;
  std::uint64_t suppressed = 0;
  /// Dead or ready, and not suppressed: their finalizer will run.
  std::uint64_t doomed = 0;
  /// Dead or ready, and older than gen0.
  std::uint64_t promoted = 0;
  std::uint64_t allocated = 0;
  std::uint64_t finalized = 0;
};

/// For each type that has, or had, any.
const std::map<TypeId, FinalizableInstances>& finalizableInstancesOf(const Heap& heap);

}  // namespace gcdump
