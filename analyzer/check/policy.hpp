// gcdump.toml: what fails a build.
#pragma once

#include <limits>
#include <map>
#include <string>
#include <vector>

#include "analyzer/findings/finding.hpp"
#include "analyzer/history/summary.hpp"
#include "analyzer/patterns/pattern.hpp"

namespace gcdump {

inline constexpr const char* kPolicyFileName = "gcdump.toml";
/// The rules that only a check has.
inline constexpr const char* kBudgetRule = "budget";
inline constexpr const char* kFinishedTestRule = "finished-test";

enum class RuleAction : std::uint8_t { Fail, Warn, Off };

struct Limits {
  static constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t count = kUnlimited;
  std::uint64_t bytes = kUnlimited;

  bool isSet() const { return count != kUnlimited || bytes != kUnlimited; }
  bool allows(std::uint64_t objects, std::uint64_t size) const { return objects <= count && size <= bytes; }
};

/// The most that may be alive in the last dump.
struct Budget {
  std::string type = "*";
  Limits limits;
};

/// Covers the findings that match all of its patterns.
struct Ignore {
  std::string reason;
  std::string rule = "*";
  std::string holder = "*";
  std::string type = "*";
  std::string fingerprint = "*";

  bool covers(const Finding& finding) const;
};

struct Policy {
  std::string path;  ///< Empty for the defaults.
  Severity failsOn = Severity::Leak;
  std::map<std::string, RuleAction> rules;
  /// Where set, a finding within it only warns.
  Limits tolerance;
  std::vector<Budget> budgets;
  std::vector<Ignore> ignores;
  /// These two apply to `diff` and `leaks` as well.
  std::vector<Pattern> patterns;
  CodeSettings code;

  RuleAction actionFor(const Finding& finding) const;
  /// A finding for each budget that the dump exceeds.
  std::vector<Finding> overspentBudgets(const Heap& heap) const;

  /// Throws an Error with the file, line and key of the first mistake.
  static Policy parse(std::string_view text, const std::string& path);
  static Policy read(const std::string& path);
  /// From the nearest gcdump.toml in or above `folder`, looking no further than the top of a git repository.
  static Policy nearest(const std::string& folder);
};

}  // namespace gcdump
