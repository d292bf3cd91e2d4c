#pragma once

#include <span>
#include <vector>

#include "analyzer/growth/type_changes.hpp"

namespace gcdump {

/// Every type name with live objects in either dump, the one that grew most in bytes first.
std::vector<TypeChange> diffTypes(std::span<const TypeSummary> before, std::span<const TypeSummary> after);

}  // namespace gcdump
