#pragma once

#include "analyzer/check/test_support.hpp"

namespace gcdump {

/// The holders that keep instances of test classes alive after the last test, without the help of a test
/// framework or of a thread's own state. A holder that a leak in `known` already blames is left out.
std::vector<Finding> findFinishedTests(const Heap& heap, const ClassNames& classes,
                                       const TestSupport& support, const std::vector<Finding>& known);

}  // namespace gcdump
