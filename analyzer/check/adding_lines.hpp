// Finds the line behind a leak that is too small for any of its allocations to have been sampled.
#pragma once

#include "analyzer/findings/finding.hpp"

namespace gcdump {

/// The statements that hand over the finding's callback, or else those that add to its holder, read from the
/// IL and the PDBs of the program's assemblies in `folder`. They have no samples. Empty where those are gone.
std::vector<Origin> linesThatAdd(const Finding& finding, const Heap& heap, const std::string& folder);

}  // namespace gcdump
