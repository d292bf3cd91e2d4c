#pragma once

#include "analyzer/check/test_classes.hpp"
#include "analyzer/findings/finding.hpp"

namespace gcdump {

/// The holders that keep instances of test classes alive after the last test, without the help of a test
/// framework or of a thread's own state. A holder that a leak in `known` already blames is left out.
std::vector<Finding> findFinishedTests(const Heap& heap, const TestClasses& classes,
                                       const std::vector<Finding>& known);

}  // namespace gcdump
