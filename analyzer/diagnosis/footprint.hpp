// Says where memory went when the live heap does not account for it.
#pragma once

#include "analyzer/history/summary.hpp"

namespace gcdump {

struct Footprint {
  /// "garbage", "fragmentation", "server-gc", "collector-reserve", "native-memory" or "unknown".
  std::string cause;
  std::string text;
};

/// Empty unless the process grew by much more than its live objects did.
Footprint judgeFootprint(const Summary& before, const Summary& after);

}  // namespace gcdump
