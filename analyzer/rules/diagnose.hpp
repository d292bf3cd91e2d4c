#pragma once

#include <string>
#include <vector>

#include "analyzer/growth/finding.hpp"
#include "analyzer/growth/series.hpp"

namespace gcdump {

struct Diagnosis {
  std::vector<Finding> findings;  ///< Worst first.
  /// Where memory grew without a managed leak: the cause as a word for scripts, and in sentences. Else empty.
  std::string verdict;
  std::string verdictText;
  /// The series' own warnings, and the rules that could not run for lack of facts.
  std::vector<std::string> warnings;
};

/// Runs every rule. A series of one dump gives the findings that one dump allows.
Diagnosis diagnose(const Series& series);

/// Every name that a finding of diagnose() can carry.
std::vector<std::string> ruleNames();

}  // namespace gcdump
