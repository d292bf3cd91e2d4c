#pragma once

#include <vector>

#include "dumpfmt/clr/memory.hpp"
#include "dumpfmt/model/gc_state.hpp"

namespace gcdump {

/// Copies the code of the write barrier in force into `state`, if it is in one of the executable mappings.
void findWriteBarrier(const std::vector<MemoryRange>& executable, Address cardTable, GcState& state);

}  // namespace gcdump
