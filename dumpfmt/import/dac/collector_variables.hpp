// The collector's own list of its variables, for what the DAC gets wrong or does not tell.
#pragma once

#include <array>
#include <optional>

#include "dumpfmt/import/dac/data_target.hpp"

namespace gcdump {

/// Its layout is a versioned interface, in which new members come at the end only.
struct CollectorVariables {
  std::uint64_t version;
  std::uint64_t generationSize;
  std::uint64_t generationCount;
  sos::Unused<32> buildAndGenerations;
  Address oldestGeneration;
  Address markArray;
  sos::Unused<104> workstationState;
  Address heapCount;
  sos::Unused<48> heapsAndStatistics;
  Address handleTableMap;
  Address serverHeapOffsets;

  static std::optional<CollectorVariables> find(const DacTarget& target);

  /// Server GC has one for each processor. Before .NET 11 the DAC reads only as many as there are heaps, and
  /// DATAS takes heaps away while their tables are still in use.
  std::uint32_t countHandleTables(const Memory& memory) const;

  /// `serverHeap` is null for the workstation collector. The DAC of .NET 10 does not report this.
  bool collectsInBackground(const Memory& memory, Address serverHeap) const;

  /// The heap's hard limit, given the size of the address space that the collector has reserved. 0 where
  /// there is none, or it is set for each kind of heap apart.
  std::uint64_t findHardLimit(const Memory& memory, std::uint64_t reservedBytes) const;
};

}  // namespace gcdump
