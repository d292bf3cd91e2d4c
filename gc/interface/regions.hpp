#pragma once

#include <vector>

#include "dumpfmt/model/gc_state.hpp"
#include "gc/interface/interface.hpp"

namespace gcdump {

enum class RegionEnd : std::uint8_t {
  /// The end of the last object. It is stale unless Collector::walkSuspendedHeap has just run.
  Allocated,
  Reserved,
};

/// The collector's regions, without frozen segments. The runtime must be suspended.
std::vector<Region> regionsOf(gcapi::Collector& collector, RegionEnd end);

}  // namespace gcdump
