// Splits a process's memory into parts that add up.
#pragma once

#include "analyzer/history/summary.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {

enum class MemoryPart : std::uint8_t {
  Live,
  Garbage,
  FreeSpace,
  Reserve,
  Bookkeeping,
  MallocInUse,
  MallocFree,
  MallocUnread,
  Code,
  LoaderHeaps,
  Stacks,
  Files,
  OtherMappings,
  Unexplained,
};

struct BalanceRow {
  MemoryPart part = MemoryPart::Live;
  std::string name;
  std::vector<std::uint64_t> bytes;  ///< In each dump.

  std::int64_t amount() const { return growthOrSize(bytes); }
};

struct Balance {
  /// What the rows add up to. It is the widest measure that all the dumps have.
  enum class Measure : std::uint8_t { Objects, Committed, Resident };

  Measure measure = Measure::Objects;
  /// Whether the memory outside the collector's heap is split up. Otherwise all of it is unexplained.
  bool isDetailed = false;
  std::vector<BalanceRow> rows;  ///< One for each MemoryPart, in its order.

  const BalanceRow& operator[](MemoryPart part) const { return rows[raw(part)]; }
  /// A row with the sums, named after the measure.
  BalanceRow total() const;

  static Balance of(std::span<const Summary> dumps);
  /// Needs only the totals of the heap, not its holders.
  static Balance of(const Heap& heap);
};

}  // namespace gcdump
