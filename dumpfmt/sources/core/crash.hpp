// What a core tells of how its process ended.
#pragma once

#include "dumpfmt/clr/contract_threads.hpp"
#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

/// For the snapshot of a crash, after the heap's walk: sets `memoryEnd` if an OutOfMemoryException was on its
/// way.
void explainCrash(std::span<const StoppedThread> threads, bool hasCollectorFailed, Snapshot& snapshot);

}  // namespace gcdump
