// When to collect which generation, and how.
#pragma once

#include "gc/engines/phases/collection.hpp"

namespace gcdump::engines {

/// A budget is how much a generation may grow before it is collected. Each follows what survived last time.
class Policy {
 public:
  Policy(Heap& heap, const Settings& settings);

  std::size_t gen0Budget() const { return gen0Budget_; }
  /// Gen2 shares its budget with the large and the pinned heap, as they are collected together.
  std::size_t budget(unsigned generation) const;
  /// How much of the budget is used up, where 1 is all.
  double spent(unsigned generation) const;
  /// Whether a large object would take gen2 past a multiple of its budget. Any thread may ask.
  bool wouldOverspend(std::size_t size, std::size_t multiple) const;

  /// The oldest of the small generations that is over its budget.
  unsigned dueGeneration() const;
  CollectionPlan plan(unsigned generation) const;
  /// Whether gen2 is worth the two pauses, and can do without compaction.
  bool suitsBackground() const;
  bool isMemoryTight() const;

  void noteMemoryInUse(std::size_t bytes) { memoryInUse_ = bytes; }
  void noteCollection(const CollectionOutcome& outcome);
  /// After gen2 has been collected either way.
  void noteFullCollection(std::size_t oldBytesBefore);

  /// The free memory that is worth keeping, as the next collections will want it again.
  std::size_t usefulFreeBytes() const { return gen0Budget_ + gen1Budget_ + expectedCopies(); }
  std::size_t expectedCopies() const {
    return recentCopies_ < kRegionSize / 4 ? 0 : recentCopies_ + kRegionSize;
  }

 private:
  std::size_t oldGrowth() const;
  std::size_t roomToGrow() const;
  void adaptGen0(std::size_t survivedBytes);

  Heap& heap_;
  const Settings& settings_;
  std::atomic<std::size_t> gen0Budget_ = 0;
  std::atomic<std::size_t> gen1Budget_;
  std::atomic<std::size_t> gen2Budget_;
  std::array<double, 2> survival_{};  ///< Of gen0 and gen1, from 0 to 1.
  std::size_t recentCopies_ = 0;
  std::size_t idleCardReferences_ = 0;  ///< Since gen1 was collected.
  std::size_t gen2BytesAfterFull_ = 0;
  std::size_t gen2FootprintAfterFull_ = 0;
  std::atomic<std::size_t> gen2Growth_ = 0;  ///< Of its small objects, as of the last collection.
  std::atomic<std::size_t> largeBytesAfterFull_ = 0;
  bool isGen2Fragmented_ = false;
  std::size_t memoryInUse_ = 0;
};

}  // namespace gcdump::engines
