#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gcdump {

/// " Did you mean X or Y?" with the candidates that are a slip or two away from `typed`, ignoring case and
/// namespaces. Empty if none is close.
std::string didYouMean(std::string_view typed, const std::vector<std::string>& candidates);

}  // namespace gcdump
