#include "analyzer/check/judgement.hpp"

#include <fmt/core.h>

#include <map>
#include <sstream>

#include "analyzer/check/test_support.hpp"
#include "analyzer/text/figures.hpp"
#include "dumpfmt/clr/versions.hpp"
#include "dumpfmt/os/procfs.hpp"

namespace gcdump {
namespace {

void dropTestSupport(std::vector<Finding>& findings, const Heap& heap, const Policy& policy) {
  const TestSupport support(heap, policy.patterns);
  std::erase_if(findings, [&](const Finding& finding) { return support.holds(finding); });
}

bool isOlder(const std::string& version, int major, int minor) {
  std::pair<int, int> parts;
  char dot = 0;
  return static_cast<bool>(std::istringstream(version) >> parts.first >> dot >> parts.second) &&
         parts < std::pair(major, minor);
}

/// Empty for a runtime that the recorder serves, and where it is not known.
std::string whyRuntimeIsUnrecorded(const Recording& recording) {
  const auto major = static_cast<int>(leadingNumber(recording.runtime));
  if (major == 0 || (major >= kOldestRecordableMajor && major <= kNewestRecordableMajor)) return "";
  return fmt::format("it runs on .NET {}, and the recorder needs .NET {} to {}", major,
                     kOldestRecordableMajor, kNewestRecordableMajor);
}

std::string whyNoTestWasSeen(const Recording& recording) {
  constexpr const char* kSdk = "Microsoft.NET.Test.Sdk";
  const auto versionOf = [&](const char* package) {
    const auto found = recording.packages.find(package);
    return found == recording.packages.end() ? "" : found->second;
  };
  if (std::string why = whyRuntimeIsUnrecorded(recording); !why.empty()) return why;
  if (recording.packages.size() == recording.packages.count(kSdk))
    return "its test framework is none of xUnit, NUnit, MSTest and TUnit";
  const bool needsVsTest = isOlder(versionOf("xunit.extensibility.core"), 2, 9) ||
                           isOlder(versionOf("MSTest.TestFramework"), 3, 11);
  if (needsVsTest && isOlder(versionOf(kSdk), 17, 12))
    return fmt::format("it has {} {}, and its test framework can be followed from 17.12 on", kSdk,
                       versionOf(kSdk));
  if (isOlder(versionOf("MSTest.TestFramework"), 3, 11)) {
    return fmt::format(
        "it has MSTest {}, which before 3.11 can be followed only under VSTest, or no test matched",
        versionOf("MSTest.TestFramework"));
  }
  return "it has none, or none matched the filter";
}

Judgement judgeRecording(const Recording& recording, const Policy& policy, const OpenOptions& options,
                         const JudgedHosts& judged) {
  if (std::string why = whyRuntimeIsUnrecorded(recording); !why.empty() && !recording.problems.empty())
    return {.host = recording.name, .doubt = std::move(why), .canBeSkipped = true};
  if (!recording.problems.empty()) {
    return {.host = recording.name, .doubt = "it could not be recorded: " + recording.problems.front()};
  }
  if (recording.kind == HostKind::Program) return judgeProgramRun(recording, policy, options);
  if (!recording.last) return {.host = recording.name, .doubt = "it ended before its last snapshot"};
  if (const auto known = judged.find({recording.last->path, recording.last->position}); known != judged.end())
    return known->second;
  std::vector<Sample> samples = recording.samples;
  samples.push_back(*recording.last);
  return judgeTestRun(recording, Series::open(pathsOf(samples), options), policy);
}

void skipWhatCanBe(std::vector<Judgement>& judgements) {
  const auto isJudged = [](const Judgement& judgement) { return !judgement.canBeSkipped; };
  const auto skipped = std::stable_partition(judgements.begin(), judgements.end(), isJudged);
  if (skipped == judgements.begin()) return;
  for (auto each = skipped; each != judgements.end(); ++each) {
    judgements.front().warnings.push_back(each->host + " is not checked: " + each->doubt + ".");
  }
  judgements.erase(skipped, judgements.end());
}

bool hasEvidence(const Recording& recording) {
  return !recording.tests.empty() || !recording.problems.empty();
}

}  // namespace

void Judgement::conclude(std::vector<Finding> found, const Heap& heap, const Policy& policy) {
  std::ranges::move(policy.overspentBudgets(heap), std::back_inserter(found));
  sortFindings(found);
  for (Finding& finding : found) {
    const std::string dump = finding.dump.empty() ? heap.name() : finding.dump;
    findings.push_back({.finding = std::move(finding), .dump = dump});
  }
}

Diagnosis diagnoseSettled(const Series& series, const Policy& policy) {
  Diagnosis diagnosis = diagnose(series, {policy.patterns, true});
  dropTestSupport(diagnosis.findings, series.last, policy);
  return diagnosis;
}

Judgement judgeDumps(const std::vector<Series>& lives, const Policy& policy) {
  auto [series, diagnosis] = diagnose(lives, {policy.patterns});
  dropTestSupport(diagnosis.findings, series.last, policy);
  std::size_t dumps = 0;
  for (const Series& life : lives) dumps += life.names.size();
  const std::string& program = series.after().process.program;
  Judgement judgement{.host = program.empty() ? series.names.back() : program,
                      .scope = formatQuantity(dumps, "dump") +
                               (lives.size() > 1 ? fmt::format(" of {} processes", lives.size()) : ""),
                      .dumps = series.names,
                      .warnings = std::move(diagnosis.warnings)};
  if (!diagnosis.footprint.text.empty()) judgement.warnings.push_back(diagnosis.footprint.text);
  if (!series.isComparable) judgement.doubt = "its dumps cannot be compared";
  judgement.conclude(std::move(diagnosis.findings), series.last, policy);
  return judgement;
}

bool judgeEarly(const Recording& recording, const Policy& policy, const OpenOptions& options,
                JudgedHosts& judged) {
  if (!recording.last) return false;
  Judgement judgement = judgeRecording(recording, policy, options, {});
  const auto mayBeEnding = [](const HostFinding& found) {
    return found.finding.severity == Severity::Leak && !found.isLasting;
  };
  if (std::ranges::any_of(judgement.findings, mayBeEnding)) return false;
  judged[{recording.last->path, recording.last->position}] = std::move(judgement);
  return true;
}

std::vector<Judgement> judgeRecordings(const std::vector<Recording>& recordings, const Policy& policy,
                                       const OpenOptions& options, const JudgedHosts& judged) {
  const auto isProgram = [](const Recording& recording) { return recording.kind == HostKind::Program; };
  const bool isTestRun = !std::ranges::all_of(recordings, isProgram);
  std::vector<Judgement> judgements;
  std::map<std::string, std::string> silentHosts;
  for (const Recording& recording : recordings) {
    if (!isTestRun || (recording.kind == HostKind::Tests && hasEvidence(recording))) {
      judgements.push_back(judgeRecording(recording, policy, options, judged));
    } else if (recording.kind == HostKind::Tests) {
      silentHosts.emplace(recording.name, whyNoTestWasSeen(recording));
    }
  }
  if (judgements.empty()) {
    return {{.doubt = !isTestRun            ? "no test host or other .NET program was recorded"
                      : silentHosts.empty() ? "no test host was recorded"
                                            : "no test was seen to run in " + silentHosts.begin()->first +
                                                  ": " + silentHosts.begin()->second}};
  }
  // Runners start a host more than once, to list its tests or to watch over it.
  for (const Judgement& judgement : judgements) silentHosts.erase(judgement.host);
  skipWhatCanBe(judgements);
  for (const auto& [host, why] : silentHosts)
    judgements.front().warnings.push_back(
        fmt::format("No test was seen to run in {}, so it is not checked: {}.", host, why));
  return judgements;
}

Judgement judgeRepetitions(Series series, std::uint64_t repetitions) {
  for (std::size_t round = 1; round <= series.summaries.size(); ++round)
    series.positions.push_back(round * repetitions);
  std::vector<Finding> findings = diagnoseSettled(series, {}).findings;
  std::erase_if(findings, [&](const Finding& finding) {
    const bool accumulates = finding.grounds && finding.grounds->verdict.state() == State::Accumulating;
    return !accumulates || finding.grounds->verdict.added * 2 < series.positions.back() - repetitions;
  });
  for (Finding& finding : findings) finding.severity = Severity::Leak;
  Judgement judgement{.host = series.after().process.program,
                      .scope = formatQuantity(series.names.size(), "dump"),
                      .dumps = series.names};
  if (!series.isComparable) judgement.doubt = "its dumps cannot be compared";
  judgement.conclude(std::move(findings), series.last, {});
  return judgement;
}

Judgement judgeCollection(const Heap& heap, Address handle) {
  const Snapshot& snapshot = heap.snapshot();
  const auto marker = std::ranges::find(snapshot.roots, handle, &Root::slot);
  Judgement judgement{.host = snapshot.process.program, .scope = "1 dump"};
  if (snapshot.provenance.isIncomplete) judgement.doubt = "its dump is incomplete";
  // A handle that the collector has cleared is not listed.
  if (marker == snapshot.roots.end() || !isSome(marker->object) || !heap.paths().isLive(marker->object))
    return judgement;

  Finding finding{.rule = "not-collected", .severity = Severity::Leak};
  describeVictims(finding, heap, std::span(&marker->object, 1));
  finding.path = retentionPath(heap, marker->object);
  finding.notes = {fmt::format("This {} is still reachable.", finding.type)};
  finding.advice =
      finding.path.front().edge.starts_with("local")
          ? "A Debug build keeps a method's locals until it returns. Make the object in another method."
          : "Break this path. `gcroot --all` shows whether there are others.";
  judgement.conclude({std::move(finding)}, heap, {});
  return judgement;
}

}  // namespace gcdump
