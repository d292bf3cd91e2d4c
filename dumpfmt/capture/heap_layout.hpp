// What only the collector knows of a stopped heap. The recorder gets it from the GC interface, and the reader
// of cores from the collector's variables. No list needs to be sorted.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "dumpfmt/clr/contract_threads.hpp"
#include "dumpfmt/model/gc_state.hpp"
#include "dumpfmt/model/roots.hpp"

namespace gcdump {

struct StackRoot {
  Address object{};  ///< Where `isInterior`, any address; those outside the heap are dropped.
  Address slot{};
  Address thread{};  ///< The runtime's Thread.
  Address methodDesc{};
  bool isInterior = false;
  bool isPinned = false;
  bool isConservative = false;  ///< See Root::isConservative.
};

struct HandleRoot {
  RootKind kind = RootKind::StrongHandle;
  Address handle{};
  Address object{};
  Address dependent{};  ///< The value of a DependentHandle.
};

/// The kind for one of the runtime's HNDTYPE numbers.
RootKind rootKindOfHandle(std::uint32_t handleType);

struct HeapLayout {
  /// From each region's first object to the end of its last, frozen segments included. A segment that holds
  /// several generations is one region for each.
  std::vector<Region> regions;
  std::vector<AllocationContext> allocationContexts;
  Address freeMethodTable{};

  std::vector<StackRoot> stackRoots;
  std::vector<HandleRoot> handles;

  bool hasFinalizationQueues = false;
  std::vector<Address> registeredForFinalization;
  std::vector<Address> readyForFinalization;

  /// Biased: the byte for an address is at `cardTable + (address >> 11)`. Null where there is none.
  Address cardTable{};
  /// The addresses that the cards cover. Segments have other mappings between them, and regions do not.
  Address reservedStart{};
  Address reservedEnd{};
  bool isOneReservation = false;

  /// If set, it is told once of every stretch of the heap that capture will not read again, from several
  /// threads at once. The bounds are not page-aligned: round them inwards.
  std::function<void(Address start, Address end)> release;
};

}  // namespace gcdump
