// What the runtime's debugger library is told about the engines' heaps.
#pragma once

#include <algorithm>
#include <array>

#include "gc/interface/engine.hpp"

namespace gcdump::engines {

/// That library can only describe the stock collector's structures, but createdump crashes in it if they are
/// missing. So every variable is made to read as zero, and the heap as not walkable.
inline void publishEmptyHeap(CollectorVariables& variables) {
  constexpr std::size_t kVariableCount = 35;
  // Not constants, as a core leaves out what a library's file holds.
  static std::array<std::uint64_t, 512> zeros{};
  static std::int32_t invalidStructures = 1;
  std::fill_n(reinterpret_cast<Address*>(&variables.generationCount + 1), kVariableCount,
              toAddress(zeros.data()));
  variables.invalidStructures = toAddress(&invalidStructures);
}

}  // namespace gcdump::engines
