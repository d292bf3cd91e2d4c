// Asks the collector about a heap that stands still. For the child: it disturbs the collector's state.
#pragma once

#include "dumpfmt/clr/memory.hpp"
#include "dumpfmt/model/snapshot.hpp"
#include "gc/recorder/hooks/layer.hpp"

namespace gcdump {

/// Adds regions, handles, finalization queues and cards to `layout`, and the collector's counters to
/// `snapshot`. It must run before the child starts any thread, which would reuse the memory of the runtime's
/// threads.
void surveyHeap(const Layer& layer, const Memory& memory, HeapLayout& layout, Snapshot& snapshot);

}  // namespace gcdump
