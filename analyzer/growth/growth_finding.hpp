// Puts a growth into words and figures.
#pragma once

#include "analyzer/growth/growth.hpp"
#include "analyzer/growth/holder_history.hpp"

namespace gcdump {

Finding describeGrowth(const Series& series, const HolderHistory& history, const Growth& growth,
                       const Trend& trend);

/// Notes the other holders of each growth's victims. One that grew only by listing the same victims is the
/// same bug, and is taken out of `growths`.
void addSharing(const Heap& heap, std::vector<Growth>& growths);

}  // namespace gcdump
