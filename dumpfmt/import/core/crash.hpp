// What a core tells of how its process ended.
#pragma once

#include "dumpfmt/import/dac/dac_process.hpp"
#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

/// Sets `hasCrashed`, and `memoryEnd` if an OutOfMemoryException was on its way. For after the heap's walk.
void describeCrash(const CoreFile& core, DacProcess& dac, Snapshot& snapshot);

}  // namespace gcdump
