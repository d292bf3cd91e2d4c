// How the live objects of each type changed over a series.
#pragma once

#include "analyzer/history/series.hpp"

namespace gcdump {

/// Live objects of one type name in the first and the last dump.
struct TypeChange {
  std::string name;
  std::uint64_t countBefore = 0;
  std::uint64_t countAfter = 0;
  std::uint64_t bytesBefore = 0;
  std::uint64_t bytesAfter = 0;
  /// How many are the very same objects, where a recorder followed them. The others are new, or were freed.
  std::optional<std::uint64_t> survived;
};

/// Every type name with live objects in either dump, the one that grew most in bytes first.
std::vector<TypeChange> typeChanges(const Series& series);

}  // namespace gcdump
