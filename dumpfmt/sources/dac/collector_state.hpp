#pragma once

#include "dumpfmt/capture/heap_layout.hpp"
#include "dumpfmt/model/snapshot.hpp"
#include "dumpfmt/sources/dac/dac_process.hpp"

namespace gcdump {

/// Fills all of `layout` but stack roots and handles, and the collector's part of `snapshot.process`. A core
/// taken in the middle of a collection is marked incomplete.
void readCollectorState(DacProcess& dac, const Memory& memory, HeapLayout& layout, Snapshot& snapshot);

/// Whether the collector has ever failed an allocation.
bool hasCollectorFailed(DacProcess& dac);

}  // namespace gcdump
