// The outcome of a check, and the forms in which people and CI systems read it.
#pragma once

#include "analyzer/check/baseline.hpp"
#include "analyzer/check/judgement.hpp"
#include "analyzer/report/table.hpp"

namespace gcdump {

enum class Outcome : std::uint8_t { Fails, Warns, InBaseline, Ignored };

struct CheckedFinding : HostFinding {
  std::string host;
  Outcome outcome = Outcome::Warns;
  std::string reason;  ///< For leaving it out.

  bool isShown() const { return outcome <= Outcome::Warns; }
  /// "leak static-event: Chat.Room.MessagePosted"
  std::string title() const;
  /// A line each for the tests, the host with the fingerprint, and the gcroot command.
  std::vector<std::string> whereabouts() const;
  /// Evidence, path, advice and whereabouts. Lines, not indented.
  std::string details() const;
  /// Empty where there is no object, or no dump any more.
  std::string gcrootCommand() const;
  /// The allocating line, or null.
  const Origin* location() const;
};

/// Relative to the top of the git repository that the check runs in, or without one to the current folder. A
/// file outside that keeps its path.
std::string repositoryPath(const std::string& file);

struct CheckReport {
  struct Host {
    std::string name;
    std::string scope;
    std::string doubt;
    std::vector<std::string> dumps;
  };

  std::vector<Host> hosts;
  std::vector<CheckedFinding> findings;  ///< By outcome, then worst first.
  std::vector<std::string> warnings;
  std::string policyPath;
  int commandStatus = 0;

  static CheckReport of(std::vector<Judgement> judgements, const Policy& policy, const Baseline& baseline);

  /// Points the findings at copies of their dumps, which lie in `from`. With an empty `to`, at none.
  void moveDumps(const std::string& from, const std::string& to);

  std::size_t count(Outcome outcome) const;
  /// Whole sentences on what kept the check from judging: the command's failure, and each host's doubt.
  std::vector<std::string> errors() const;
  bool passes() const { return count(Outcome::Fails) == 0 && errors().empty(); }
  /// "gcdump check failed: 1 finding fails the build, 2 warnings."
  std::string summary() const;

  std::string text(const Style& style = {}) const;
  Json json() const;
  std::string markdown() const;
  /// The text, then workflow commands that GitHub Actions shows as annotations.
  std::string github() const;
  /// Every host's findings, over the heap of the one with the worst. It opens that host's dumps again.
  std::string html(const OpenOptions& options) const;
  std::string junit() const;
  std::string sarif(std::string_view toolVersion) const;
};

}  // namespace gcdump
