// Says why a process is large, or grew, when neither its live objects nor a finding account for it.
#pragma once

#include "analyzer/diagnosis/balance.hpp"

namespace gcdump {

struct Footprint {
  std::string cause;  ///< docs/native-memory.md lists them.
  std::string text;
};

/// Empty unless the process grew by much more than its live objects did. Of one dump, only memory that holds
/// nothing is explained. `after` is the last dump.
Footprint judgeFootprint(const Balance& balance, const Summary& after);

}  // namespace gcdump
