// The stock collector's handles, read from its tables.
#pragma once

#include "dumpfmt/capture/heap_layout.hpp"
#include "dumpfmt/clr/collector_variables.hpp"

namespace gcdump {

/// Those that hold an object. Throws an Error if the tables cannot be read.
std::vector<HandleRoot> readHandles(const Memory& memory, const CollectorVariables& collector);

}  // namespace gcdump
