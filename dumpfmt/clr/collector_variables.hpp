// The stock collector's list of its own variables, which it keeps for debuggers. The recorder is handed it,
// and in a core it tells what the DAC gets wrong or leaves out.
#pragma once

#include <array>
#include <optional>

#include "dumpfmt/clr/memory.hpp"

namespace gcdump {

/// One array holds a heap's finalizable objects. These are the ends of its parts: one for each generation
/// from the pinned heap down to gen0, then the critical and the ordinary objects that are ready. Nothing is
/// ever listed under the pinned heap, so the first end is the array's start.
struct FinalizationQueue {
  static constexpr std::size_t kGenerations = 5;

  std::array<Address, kGenerations + 2> ends{};

  /// Each appends its objects, and returns whether all could be read.
  bool addRegistered(const Memory& memory, std::vector<Address>& objects) const;
  bool addReady(const Memory& memory, std::vector<Address>& objects) const;
};

/// Its layout is a versioned interface, in which new members come at the end only. Each Address is that of a
/// variable.
struct CollectorVariables {
  std::uint8_t majorVersion;
  std::uint8_t minorVersion;
  std::uint64_t generationSize;
  std::uint64_t generationCount;
  std::array<Address, 4> buildAndGenerations;
  Address oldestGeneration;
  Address markArray;  ///< Workstation only.
  std::array<Address, 9> beforeFinalizationQueue;
  Address finalizationQueue;  ///< Workstation only.
  std::array<Address, 3> beforeHeapCount;
  Address heapCount;  ///< Server only.
  Address heaps;      ///< Server only.
  Address invalidStructures;
  std::array<Address, 4> statistics;
  Address handleTableMap;
  Address offsetsInServerHeap;
  std::array<Address, 9> beforeAdaptationMode;
  Address adaptationMode;

  /// Searches the runtime's zero-initialised data, which lies at `start`.
  static std::optional<CollectorVariables> find(const Memory& memory, Address start, Bytes data);

  /// Of the heaps in use, which under DATAS come and go.
  std::uint32_t countHeaps(const Memory& memory) const;
  bool hasDatas(const Memory& memory) const;
  /// The DAC of .NET 10 does not report this.
  bool collectsInBackground(const Memory& memory) const;
  FinalizationQueue finalizationQueueOf(const Memory& memory, std::uint32_t heap) const;

  /// Server GC has one for each processor. Before .NET 11 the DAC reads only as many as there are heaps, and
  /// DATAS takes heaps away while their tables are still in use.
  std::uint32_t countHandleTables(const Memory& memory) const;

  /// The heap's hard limit, given the size of the address space that the collector has reserved. 0 where
  /// there is none, or it is set for each kind of heap apart.
  std::uint64_t findHardLimit(const Memory& memory, std::uint64_t reservedBytes) const;

 private:
  bool isServer(const Memory& memory) const { return memory.pointer(heaps) != Address{}; }
  /// A pointer that the workstation collector has in a variable, and a server heap in its n-th listed member.
  Address pointerOfHeap(const Memory& memory, std::uint32_t heap, Address variable, std::size_t member) const;
};

}  // namespace gcdump
