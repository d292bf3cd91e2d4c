// Threads, their stacks' references, and handles.
#pragma once

#include "dumpfmt/capture/heap_layout.hpp"
#include "dumpfmt/clr/runtime.hpp"
#include "dumpfmt/model/snapshot.hpp"
#include "dumpfmt/sources/dac/dac_process.hpp"

namespace gcdump {

struct ManagedThread {
  RuntimeThread identity;
  AllocationContext context;
  Address exception{};  ///< The one that it is throwing or handling.
};

/// Unstarted and finished threads too, with an osId of 0.
std::vector<ManagedThread> readThreads(DacProcess& dac);
std::vector<ManagedThread> askThreads(Dac& dac);

/// Fills the stack roots and handles of `layout`. The layout must have its regions.
/// A stack that the DAC cannot read is searched for anything that looks like a reference, with a warning.
void readRoots(DacProcess& dac, const ProcessImage& core, HeapLayout& layout, Provenance& provenance);

}  // namespace gcdump
