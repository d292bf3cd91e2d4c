// Keeps a snapshot from getting its host killed for lack of memory.
#pragma once

#include <chrono>
#include <cstdint>

#include "dumpfmt/control/memory_budget.hpp"

namespace gcdump {

/// A child needs memory for the dump's columns, and every page that the host writes meanwhile is copied: a
/// full collection can double the heap. Neither is known beforehand, so the guard admits a snapshot that may
/// fit, and then watches. The kernel would kill the child first, but a container may be set to die as a
/// whole.
class MemoryGuard {
 public:
  /// Throws if there is too little room even to try.
  MemoryGuard(MemoryBudget budget, std::uint64_t residentBytes);

  /// Whether the worst case does not fit.
  bool isTight() const { return isTight_; }
  std::chrono::milliseconds checkInterval() const { return std::chrono::milliseconds(isTight_ ? 1 : 50); }
  /// Throws once the room has shrunk to the reserve.
  void check() const;

  const MemoryBudget& budget() const { return budget_; }

 private:
  std::string describeLimit() const;

  MemoryBudget budget_;
  std::uint64_t reserve_;
  bool isTight_ = false;
};

}  // namespace gcdump
