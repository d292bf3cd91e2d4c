// Puts a growth into words and figures.
#pragma once

#include "analyzer/growth/growth.hpp"
#include "analyzer/growth/holder_history.hpp"

namespace gcdump {

Finding describeGrowth(const Series& series, const HolderHistory& history, const Growth& growth,
                       const Trend& trend);

/// A holder that grew only by listing another growth's victims is the same bug, and that finding names it.
void dropSecondHolders(const Heap& heap, std::vector<Growth>& growths);

}  // namespace gcdump
