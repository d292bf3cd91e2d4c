// Judges a test host: what its tests left in each holder, and the test instances that are left.
#include <fmt/format.h>

#include "analyzer/check/adding_lines.hpp"
#include "analyzer/check/finished_tests.hpp"
#include "analyzer/check/judgement.hpp"
#include "analyzer/check/test_names.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// A test has ended when its thread starts another. A thread's last test is taken to last to the end.
std::vector<TestStart> testStartsOf(const std::vector<Mark>& marks) {
  std::vector<TestStart> starts(marks.size());
  std::map<std::uint32_t, std::uint32_t> nextOnThread;
  for (std::uint32_t index = marks.size(); index-- > 0;) {
    std::uint32_t& next = nextOnThread.try_emplace(marks[index].thread, marks.size()).first->second;
    starts[index] = {marks[index].sequence, std::exchange(next, index)};
  }
  for (std::size_t index = 1; index < starts.size(); ++index)
    starts[index].endedBy = std::max(starts[index].endedBy, starts[index - 1].endedBy);
  return starts;
}

bool isLasting(const Finding& finding, const Series& series) {
  // As long as the hook waits before it dumps again.
  constexpr std::uint64_t kGraceMs = 1000;
  const auto& moments = series.last.snapshot().history.snapshots;
  const std::size_t old = std::ranges::count_if(finding.testsThatAdded, [&](std::size_t test) {
    if (test + 1 >= series.testStarts.size() || moments.empty()) return false;
    // What dates from one mark was made before the next. Only the latest moments are kept.
    const std::size_t back = series.after().process.sequence - series.testStarts[test + 1].sequence;
    return moments[moments.size() - 1 - std::min(back, moments.size() - 1)].timeMs + kGraceMs <=
           moments.back().timeMs;
  });
  return old > Occasions::kRepeated && old * 2 >= finding.testsThatAdded.size();
}

}  // namespace

Judgement judgeTestRun(const Recording& recording, Series series, const Policy& policy) {
  const std::uint64_t tests = recording.last->position;
  for (const Sample& sample : recording.samples) series.positions.push_back(sample.position);
  series.positions.push_back(tests);
  series.testStarts = testStartsOf(recording.marks);
  Judgement judgement{.host = recording.name,
                      .scope = formatQuantity(tests, "test"),
                      .dumps = series.names,
                      .warnings = series.warnings};
  if (series.summaries.size() > 1 ? !series.isComparable : !series.after().provenance.isWholeEnough()) {
    judgement.doubt = "its dumps are incomplete or cannot be compared";
  } else if (!recording.marks.empty() && !series.after().provenance.has(Fact::Identity)) {
    judgement.doubt = "memory was too short to follow its objects from test to test";
  }
  if (tests < Occasions::kRepeated)
    judgement.warnings.push_back(recording.name + " has too few tests to show what grows test by test.");

  std::vector<Finding> findings = diagnoseSettled(series, policy).findings;
  std::ranges::move(findFinishedTests(series.last, ClassNames(recording.testClasses),
                                      TestSupport(series.last, policy.patterns), findings),
                    std::back_inserter(findings));
  judgement.conclude(std::move(findings), series.last, policy);
  for (HostFinding& found : judgement.findings) {
    Finding& finding = found.finding;
    if (finding.rule == kBudgetRule) continue;
    found.isLasting = isLasting(finding, series);
    found.tests = testsBehind(finding, series.last, recording);
    const bool hasLine = !finding.origins.empty() && finding.origins.front().isPrograms &&
                         !finding.origins.front().isOfContents;
    if (hasLine || finding.testsThatAdded.empty()) continue;
    if (std::vector<Origin> lines = linesThatAdd(finding, series.last, recording.folder); !lines.empty())
      finding.origins = std::move(lines);
  }
  return judgement;
}

}  // namespace gcdump
