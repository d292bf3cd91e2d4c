// From the ledger to findings: judges every account, and makes one finding of each bug.
#pragma once

#include "analyzer/findings/inquiry.hpp"

namespace gcdump {

/// Fills the inquiry's verdicts and suspects. Returns how many more holders were worth a closer look than got
/// one.
std::size_t judgeHolders(Inquiry& inquiry);

}  // namespace gcdump
