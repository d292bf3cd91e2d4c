// Judges a test host: its holders over the run, with the tests for a clock, and the test instances that are
// left.
#include <fmt/format.h>

#include "analyzer/check/finished_tests.hpp"
#include "analyzer/check/judgement.hpp"
#include "analyzer/check/test_names.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kEnoughTests = 10;
constexpr const char* kTooFew = " has too few tests to show a collection that grows test by test.";
constexpr const char* kTooQuick =
    " ran ahead of its xUnit's reports, so a collection that grows can only warn. xUnit 2.8.1 and later "
    "report in time.";

/// Tests that had started by a sample, but that the hook had not heard of, are still in xUnit's queue. The
/// hook takes a sample before the first test only for such an xUnit, one before 2.8.1.
std::vector<std::uint64_t> testsBefore(const Recording& recording, const Series& series) {
  std::vector<std::uint64_t> positions;
  const bool isLate = !recording.samples.empty() && recording.samples.front().position == 0;
  for (const Sample& sample : recording.samples) {
    const std::uint64_t queued = series.summaries[positions.size()].typeNamed("Xunit.Sdk.TestStarting").count;
    const std::uint64_t unheard = isLate && !positions.empty() && queued > 0 ? queued - 1 : 0;
    positions.push_back(std::min(sample.position + unheard, recording.last->position));
  }
  positions.push_back(recording.last->position);
  return positions;
}

std::vector<IdRange<std::size_t>> intervalsThatAdded(const Finding& finding, const Series& series) {
  std::vector<IdRange<std::size_t>> intervals;
  for (std::size_t index = 1; index < series.positions.size(); ++index) {
    if (series.summaries[index].typeNamed(finding.type).count >
        series.summaries[index - 1].typeNamed(finding.type).count)
      intervals.push_back({series.positions[index - 1], series.positions[index]});
  }
  return intervals;
}

}  // namespace

Judgement judgeTestRun(const Recording& recording, Series series, const Policy& policy) {
  series.positions = testsBefore(recording, series);
  const std::uint64_t tests = series.positions.back();
  Judgement judgement{.host = recording.name,
                      .scope = fmt::format("{}, compared after {}", formatQuantity(tests, "test"),
                                           fmt::join(series.positions, ", ")),
                      .dumps = series.names,
                      .warnings = series.warnings};
  if (series.summaries.size() > 1 ? !series.isComparable : !series.after().provenance.isWholeEnough())
    judgement.doubt = "its dumps are incomplete or cannot be compared";

  std::vector<Finding> findings = diagnoseSettled(series, policy).findings;
  const bool hasTrend = std::ranges::count_if(series.positions, [&](std::uint64_t done) {
                          return done > 0 && done * 5 <= tests * 4;
                        }) >= 2;
  if (!hasTrend) {
    judgement.warnings.push_back(
        recording.name + (series.positions.front() == 0 && tests >= kEnoughTests ? kTooQuick : kTooFew));
    for (Finding& finding : findings) {
      if (finding.confidence != Confidence::NoGrowth && !finding.isRegistration)
        finding.severity = Severity::Warning;
    }
  }
  std::ranges::move(findFinishedTests(series.last, TestClasses(recording.testClasses), findings),
                    std::back_inserter(findings));
  judgement.conclude(std::move(findings), series.last, policy);
  for (HostFinding& found : judgement.findings) {
    if (found.finding.rule == kBudgetRule) continue;
    found.tests = testsBehind(found.finding, series.last, recording);
    if (found.tests.empty())
      found.tests = classesRunningIn(recording, intervalsThatAdded(found.finding, series));
  }
  return judgement;
}

}  // namespace gcdump
