#pragma once

#include "analyzer/check/recording.hpp"
#include "analyzer/findings/finding.hpp"

namespace gcdump {

/// The tests, or else the test classes, that a finding's victims point to: through a captured execution
/// context, a callback, a closure, an instance or an allocation's stack. Sorted; empty if nothing does.
std::vector<std::string> testsBehind(const Finding& finding, const Heap& heap, const Recording& recording);

/// The classes that ran tests in every one of the ranges of Recording::tests, if they are few.
std::vector<std::string> classesRunningIn(const Recording& recording,
                                          const std::vector<IdRange<std::size_t>>& intervals);

}  // namespace gcdump
