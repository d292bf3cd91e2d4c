// The sentences of findings and verdicts, made last and from their data.
#pragma once

#include "analyzer/findings/finding.hpp"

namespace gcdump {

/// "turning-over"
std::string_view stateName(State state);
/// Why the judge decided so, as a phrase: "its members are replaced".
std::string reasonOf(const Grounds& grounds);
/// "1.7 MB a minute", or "" where it does not accumulate or was watched too briefly.
std::string rateOf(const Grounds& grounds);

/// "1,500 Chat.Connection (+1,000)"
std::string countedVictims(const Finding& finding);
/// Whole sentences, the main one first.
std::vector<std::string> evidenceOf(const Finding& finding);
std::string adviceOf(const Finding& finding);

}  // namespace gcdump
