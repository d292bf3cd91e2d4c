// Says where memory went when the live heap does not account for it.
#pragma once

#include "analyzer/growth/summary.hpp"

namespace gcdump {

struct Verdict {
  /// "garbage", "fragmentation", "server-gc", "collector-reserve", "native-memory" or "unknown".
  std::string_view cause;
  std::string text;
};

/// Empty unless the process grew by much more than its live objects did.
Verdict judgeFootprint(const Summary& before, const Summary& after);

}  // namespace gcdump
