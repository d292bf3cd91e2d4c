#include "analyzer/check/judgement.hpp"

#include <fmt/core.h>

#include <set>

#include "analyzer/check/growth_over_run.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::string_view kRecordedRuntime = "10";

Judgement judgeRecording(const Recording& recording, const Policy& policy, const OpenOptions& options) {
  if (!recording.problems.empty() && !recording.runtime.empty() && recording.runtime != kRecordedRuntime) {
    return {.host = recording.name,
            .doubt = fmt::format("it runs on .NET {}, and the recorder needs .NET {}", recording.runtime,
                                 kRecordedRuntime),
            .canBeSkipped = true};
  }
  if (!recording.problems.empty()) {
    return {.host = recording.name, .doubt = "it could not be recorded: " + recording.problems.front()};
  }
  if (recording.kind == HostKind::Program) return judgeProgramRun(recording, policy, options);
  if (!recording.last) return {.host = recording.name, .doubt = "it ended before its last snapshot"};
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
  for (Finding& finding : found) findings.push_back({.finding = std::move(finding), .dump = heap.name()});
}

Judgement judgeDumps(const Series& series, const Policy& policy) {
  const std::string& program = series.after().process.program;
  Diagnosis diagnosis = diagnoseProgram(series);
  Judgement judgement{.host = program.empty() ? series.names.back() : program,
                      .scope = formatQuantity(series.names.size(), "dump"),
                      .dumps = series.names,
                      .warnings = std::move(diagnosis.warnings)};
  if (!diagnosis.verdictText.empty()) judgement.warnings.push_back(diagnosis.verdictText);
  if (!series.isComparable) judgement.doubt = "its dumps cannot be compared";
  judgement.conclude(std::move(diagnosis.findings), series.last, policy);
  return judgement;
}

std::vector<Judgement> judgeRecordings(const std::vector<Recording>& recordings, const Policy& policy,
                                       const OpenOptions& options) {
  const auto isProgram = [](const Recording& recording) { return recording.kind == HostKind::Program; };
  const bool isTestRun = !std::ranges::all_of(recordings, isProgram);
  std::vector<Judgement> judgements;
  std::set<std::string> silentHosts;
  for (const Recording& recording : recordings) {
    if (!isTestRun || (recording.kind == HostKind::Tests && hasEvidence(recording))) {
      judgements.push_back(judgeRecording(recording, policy, options));
    } else if (recording.kind == HostKind::Tests) {
      silentHosts.insert(recording.name);
    }
  }
  if (judgements.empty()) {
    return {{.doubt = !isTestRun ? "no test host or other .NET program was recorded"
                      : silentHosts.empty()
                          ? "no test host was recorded"
                          : "no test was seen to run in " + *silentHosts.begin() +
                                "; docs/ci.md lists the frameworks and runners that can be followed"}};
  }
  // Runners start a host more than once, to list its tests or to watch over it.
  for (const Judgement& judgement : judgements) silentHosts.erase(judgement.host);
  skipWhatCanBe(judgements);
  for (const std::string& host : silentHosts) {
    judgements.front().warnings.push_back("No test was seen to run in " + host + ", so it is not checked.");
  }
  return judgements;
}

Judgement judgeRepetitions(const Series& series, std::uint64_t repetitions) {
  const auto growsAlong = [&](const Finding& finding) {
    if (finding.severity != Severity::Leak || finding.confidence == Confidence::NoGrowth) return false;
    // A buffer, or a collection of plain values, grows without more objects.
    if (finding.countGrowth == 0) return true;
    const auto isTooSmall = [&](std::uint64_t before, std::uint64_t after) {
      return after < before + repetitions / 2;
    };
    return std::ranges::adjacent_find(finding.countHistory, isTooSmall) == finding.countHistory.end();
  };
  Judgement judgement = judgeDumps(series, {});
  std::erase_if(judgement.findings, [&](const HostFinding& found) { return !growsAlong(found.finding); });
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
  finding.evidence = {fmt::format("This {} is still reachable.", finding.type)};
  finding.advice =
      finding.path.front().edge.starts_with("local")
          ? "A Debug build keeps a method's locals until it returns. Make the object in another method."
          : "Break this path. `gcroot --all` shows whether there are others.";
  judgement.conclude({std::move(finding)}, heap, {});
  return judgement;
}

}  // namespace gcdump
