// What judging a test run and a program's run have in common.
#pragma once

#include "analyzer/check/recording.hpp"
#include "analyzer/rules/diagnose.hpp"

namespace gcdump {

/// diagnose(), without what test frameworks hold.
Diagnosis diagnoseProgram(const Series& series);

std::vector<std::string> pathsOf(const std::vector<Sample>& samples);
std::vector<std::uint64_t> positionsOf(const std::vector<Sample>& samples);

/// Whether a sample lies far enough before `end` for the interval between them to show a trend.
constexpr bool leavesAnInterval(const Sample& sample, const Sample& end) {
  return sample.position * 5 <= end.position * 4;
}

/// Whether growth in the last interval fell far below its pace in the one before, as when a cache fills up.
/// `positions` are those of the finding's dumps.
bool isLevellingOff(const Finding& finding, const std::vector<std::uint64_t>& positions);

/// Makes a leak a warning, and says why.
void demote(Finding& finding, std::string reason);

/// For findings from different choices of dumps.
bool isSameBug(const Finding& one, const Finding& other);

}  // namespace gcdump
