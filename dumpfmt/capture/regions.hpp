// The heap's regions as bytes, and their cards.
#pragma once

#include "dumpfmt/clr/memory.hpp"
#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

struct HeapBytes {
  std::vector<Region> regions;      ///< Those that make sense: ascending, disjoint and not empty.
  std::vector<MemoryRange> ranges;  ///< The parts of them that are at hand, likewise.
  std::uint64_t missingBytes = 0;
  std::uint64_t badRegions = 0;
  std::vector<Column<std::byte>> copies;
};

HeapBytes gatherHeap(const Memory& memory, std::vector<Region> regions);

/// Returns false, and leaves `cards` empty, unless the table is at hand for every older region.
bool readDirtyCards(const Memory& memory, Address cardTable, std::span<const Region> regions,
                    Column<Address>& cards);

}  // namespace gcdump
