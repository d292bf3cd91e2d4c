// Comparisons that ignore the case of ASCII letters.
#pragma once

#include <strings.h>

#include <string_view>

namespace gcdump {

inline bool startsIgnoringCase(std::string_view text, std::string_view start) {
  return text.size() >= start.size() &&
         (start.empty() || strncasecmp(text.data(), start.data(), start.size()) == 0);
}

inline bool equalsIgnoringCase(std::string_view one, std::string_view other) {
  return one.size() == other.size() && startsIgnoringCase(one, other);
}

}  // namespace gcdump
