#pragma once

#include "dumpfmt/model/process.hpp"
#include "gc/interface/interface.hpp"

namespace gcdump {

/// Adds how the collector is set up. Not for a child: the runtime takes locks to read its settings, and a
/// thread that the fork left behind may hold them.
void readConfiguration(gcapi::Collector& collector, ProcessInfo& process);

}  // namespace gcdump
