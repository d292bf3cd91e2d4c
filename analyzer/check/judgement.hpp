// What the dumps of one process show, before any policy says what fails.
#pragma once

#include <string>
#include <vector>

#include "analyzer/check/policy.hpp"
#include "analyzer/check/recording.hpp"
#include "analyzer/diagnosis/diagnose.hpp"

namespace gcdump {

struct HostFinding {
  Finding finding;
  std::vector<std::string> tests;  ///< The tests or test classes behind it, where they are known.
  std::string dump;                ///< The one that its addresses are from.
  /// Most of the tests that added to it had been over for a while, so waiting would not clear it.
  bool isLasting = false;
};

struct Judgement {
  std::string host;
  /// What was looked at: "50 tests, with snapshots after 16, 32 and 50".
  std::string scope;
  std::vector<std::string> dumps;
  std::vector<HostFinding> findings;  ///< Worst first.
  std::vector<std::string> warnings;
  /// Why a lack of findings means nothing. Empty if it does mean that nothing leaks.
  std::string doubt;
  /// The doubt is no error if another process was judged: this is a short-lived tool, or one of a project's
  /// older target frameworks.
  bool canBeSkipped = false;

  /// Sorts the findings, which are about `heap`, and adds them with the budgets that it exceeds.
  void conclude(std::vector<Finding> found, const Heap& heap, const Policy& policy);
};

/// Two or more dumps of any kind.
Judgement judgeDumps(const std::vector<Series>& lives, const Policy& policy);
/// Dumps that were taken between operations. What test frameworks hold is left out.
Diagnosis diagnoseSettled(const Series& series, const Policy& policy);

/// Hosts that were judged for good while the command ran, by the path and position of their last dump.
using JudgedHosts = std::map<std::pair<std::string, std::uint64_t>, Judgement>;
/// Judges a test host that has just taken its last dump. Adds it to `judged` and returns true, unless a leak
/// may be work that is just ending.
bool judgeEarly(const Recording& recording, const Policy& policy, const OpenOptions& options,
                JudgedHosts& judged);

/// One for each process that counts: the test hosts that ran tests, or where the command involved none, the
/// programs. If there is no such process, one that holds only a doubt.
std::vector<Judgement> judgeRecordings(const std::vector<Recording>& recordings, const Policy& policy,
                                       const OpenOptions& options, const JudgedHosts& judged = {});
Judgement judgeTestRun(const Recording& recording, Series series, const Policy& policy);
Judgement judgeProgramRun(const Recording& recording, const Policy& policy, const OpenOptions& options);

/// For GcDump.Testing: dumps with `repetitions` of one scenario between them. Only what grows along counts.
Judgement judgeRepetitions(Series series, std::uint64_t repetitions);
/// For GcDump.Testing: a leak if the object of the weak handle at `handle` is alive.
Judgement judgeCollection(const Heap& heap, Address handle);

}  // namespace gcdump
