// What a core tells of how its process ended.
#pragma once

#include "dumpfmt/model/snapshot.hpp"
#include "dumpfmt/sources/dac/dac_process.hpp"

namespace gcdump {

/// Sets `hasCrashed`, and `memoryEnd` if an OutOfMemoryException was on its way. For after the heap's walk.
void describeCrash(const ProcessImage& core, DacProcess& dac, Snapshot& snapshot);

}  // namespace gcdump
