// What test frameworks, runners and the hook hold for themselves: test cases, results, arguments, output.
#pragma once

#include <string_view>

#include "analyzer/findings/finding.hpp"

namespace gcdump {

/// By the name of a type, or of a member with its type.
bool isTestFrameworkName(std::string_view name);

/// Whether a framework, not the code under test, decides how long the victims live. A fixture that a
/// framework holds is the program's own again, with all that it holds.
bool isHeldByTestFramework(const Finding& finding);

}  // namespace gcdump
