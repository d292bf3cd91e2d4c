// The stock collector's list of its own variables, which it keeps for debuggers. The recorder is handed it,
// and a dump is searched for it.
#pragma once

#include <array>
#include <cstddef>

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
  /// What each heap has. The workstation collector keeps it in a variable, and a server heap in the member
  /// with this place in a list of offsets.
  enum class HeapMember : std::uint8_t {
    EphemeralEnd = 0,  ///< Of the objects in the segment that is being allocated in.
    EphemeralSegment = 1,
    FinalizationQueue = 2,
    LastFailure = 3,
    MarkArray = 12,
    Generations = 18,
    FreeRegions = 21,
  };

  /// The addresses that the collector has reserved, and their cards.
  struct Bookkeeping {
    Address lowest{};
    Address highest{};
    Address cardTable{};  ///< Biased: the byte for an address is at `cardTable + (address >> 11)`.
  };

  std::uint8_t majorVersion;
  std::uint8_t minorVersion;
  std::uint64_t generationSize;
  std::uint64_t generationCount;
  std::array<Address, 3> buildAndMechanisms;
  Address generations;
  Address oldestGeneration;
  Address markArray;
  Address backgroundState;
  Address ephemeralSegment;
  std::array<Address, 4> backgroundBounds;
  Address ephemeralEnd;
  Address nextToSweep;
  Address lastFailure;
  Address finalizationQueue;
  std::array<Address, 3> heapAnalysis;
  Address heapCount;  ///< Server only.
  Address heaps;      ///< Server only.
  Address invalidStructures;
  std::array<Address, 4> statistics;
  Address handleTableMap;
  Address offsetsInServerHeap;
  Address offsetsInGeneration;
  Address bookkeeping;  ///< Points at a header, which the card table follows.
  Address regionsToDecommit;
  Address freeHugeRegions;
  Address freeRegions;
  std::array<Address, 2> freeableSegments;
  std::uint32_t bookkeepingParts;
  std::uint32_t freeRegionKinds;
  std::uint64_t bookkeepingHeaderSize;
  Address adaptationMode;  ///< From minor version 4 on.

  /// Searches the runtime's zero-initialised data. Null if the list is not there.
  static Address find(const Memory& memory, const MemoryRange& data);

  bool isServer(const Memory& memory) const { return memory.pointer(heaps) != Address{}; }
  /// Of the heaps in use, which under DATAS come and go.
  std::uint32_t countHeaps(const Memory& memory) const;
  bool hasDatas(const Memory& memory) const;
  bool collectsInBackground(const Memory& memory) const;
  Bookkeeping readBookkeeping(const Memory& memory) const;
  /// Null where this collector has no such member.
  Address addressIn(const Memory& memory, std::uint32_t heap, HeapMember member) const;
  FinalizationQueue finalizationQueueOf(const Memory& memory, std::uint32_t heap) const;

  /// The heap's hard limit, given the size of the address space that the collector has reserved. 0 where
  /// there is none, or it is set for each kind of heap apart.
  std::uint64_t findHardLimit(const Memory& memory, std::uint64_t reservedBytes) const;
};
static_assert(offsetof(CollectorVariables, adaptationMode) == 320);

}  // namespace gcdump
