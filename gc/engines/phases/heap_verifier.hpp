// Checks the heap's invariants independently of the collector's phases.
#pragma once

#include <optional>
#include <string>

#include "gc/engines/heap/heap.hpp"

namespace gcdump::engines {

/// Describes the first fault, with the objects involved: a broken or overlapping object, a reference or a
/// root that leads to no object, a missing card, or books that do not add up. The runtime must be suspended
/// and the threads' slices closed.
std::optional<std::string> findHeapFault(Heap& heap);

}  // namespace gcdump::engines
