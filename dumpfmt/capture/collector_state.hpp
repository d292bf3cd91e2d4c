// The state of the stock collector in a dump, read through its variables.
#pragma once

#include "dumpfmt/capture/heap_layout.hpp"
#include "dumpfmt/clr/collector_variables.hpp"
#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

/// False for a mini dump, which has the collector's variables but hardly any of the memory that they
/// describe.
bool holdsHeap(const Memory& memory, const CollectorVariables& collector);

/// Fills the regions, handles, finalization queues and cards of `layout`, and the collector's part of
/// `snapshot.process`. A dump taken in the middle of a collection is marked incomplete. Throws an Error if
/// the state is damaged.
void readCollectorState(const Memory& memory, const CollectorVariables& collector, HeapLayout& layout,
                        Snapshot& snapshot);

/// Those of string literals and type objects.
std::vector<Region> readFrozenSegments(const Memory& memory, const CollectorVariables& collector);

/// Whether the collector has ever failed an allocation.
bool hasCollectorFailed(const Memory& memory, const CollectorVariables& collector);

}  // namespace gcdump
