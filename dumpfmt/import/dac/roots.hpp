// Threads, their stacks' references, and handles.
#pragma once

#include "dumpfmt/capture/heap_layout.hpp"
#include "dumpfmt/clr/runtime.hpp"
#include "dumpfmt/import/dac/dac_process.hpp"
#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

struct ManagedThread {
  RuntimeThread identity;
  AllocationContext context;
};

/// Unstarted and finished threads too, with an osId of 0.
std::vector<ManagedThread> readThreads(DacProcess& dac);
std::vector<ManagedThread> askThreads(Dac& dac);

/// Fills the stack roots and handles of `layout`. A stack that cannot be read makes the snapshot incomplete.
void readRoots(DacProcess& dac, HeapLayout& layout, Provenance& provenance);

}  // namespace gcdump
