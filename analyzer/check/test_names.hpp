#pragma once

#include "analyzer/check/recording.hpp"
#include "analyzer/findings/finding.hpp"

namespace gcdump {

/// The tests that a finding's victims point to: through a captured execution context, a callback, an
/// allocation's stack, or the time at which they were made. Failing that, the test classes of their closures
/// and instances. Sorted; empty if nothing does.
std::vector<std::string> testsBehind(const Finding& finding, const Heap& heap, const Recording& recording);

}  // namespace gcdump
