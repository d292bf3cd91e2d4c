// Counts the collections, keeps the last one of each kind, and announces them to the runtime's tools.
#pragma once

#include "gc/engines/heap/heap.hpp"

namespace gcdump::engines {

/// The runtime's values for why a collection happens.
enum class Reason : unsigned {
  SmallAllocation = 0,
  Requested = 1,
  LargeAllocation = 4,
  OutOfSpace = 5,
  RequestedInBackground = 7,
  Stress = 8,
};

/// Written only while the program is stopped.
class Journal {
 public:
  explicit Journal(Heap& heap) : heap_(heap) {}

  /// Counts a collection, and returns its record so far.
  CollectionRecord open(unsigned generation, Reason reason, bool isConcurrent);
  void close(CollectionRecord record, Reason reason);
  void addPause(Clock::duration pause) { paused_ = paused_.load() + pause; }
  void setEventsEnabled(bool isEnabled) { areEventsEnabled_ = isEnabled; }

  std::uint64_t index() const { return counts_[0]; }
  /// A collection counts for its generation and every younger one.
  std::uint64_t count(unsigned generation) const { return counts_[generation]; }
  std::uint64_t backgroundCount() const { return backgroundCount_; }
  Clock::duration paused() const { return paused_; }
  const CollectionRecord& last(gcapi::CollectionKind kind) const {
    return byKind_[static_cast<std::size_t>(kind)];
  }
  const CollectionRecord& lastOf(unsigned generation) const { return byGeneration_[generation]; }

 private:
  Heap& heap_;
  Clock::time_point processStart_ = Clock::now();
  std::array<std::atomic<std::uint64_t>, kOldest + 1> counts_{};
  std::atomic<std::uint64_t> backgroundCount_ = 0;
  std::atomic<Clock::duration> paused_{};
  std::atomic<bool> areEventsEnabled_ = false;
  std::array<CollectionRecord, 4> byKind_;
  std::array<CollectionRecord, kOldest + 1> byGeneration_;
};

}  // namespace gcdump::engines
