// Measures any collector from the outside, through the runtime's GC interface.
#pragma once

#include "gc/interface/interface.hpp"

namespace gcdump::engines {

/// Hooks the runtime for the rest of the process's life, and reports at its exit: on stderr, or in the folder
/// that kFiguresFolderVariable names. A pause lasts from the collector's call to suspend until its call to
/// restart.
void watchRun(gcapi::ExecutionEngine& runtime, gcapi::Collector& collector);

}  // namespace gcdump::engines
