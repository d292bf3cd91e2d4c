// Judges a test host. A leak is one of these:
// - a holder that grows test by test, from the end of warm-up to the end of the run;
// - subscribers, timers and registrations that piled up in any part of the run, since no cache is made of
// them;
// - a finished test instance, or whatever else one dump proves.

#include <fmt/core.h>

#include "analyzer/check/finished_tests.hpp"
#include "analyzer/check/growth_over_run.hpp"
#include "analyzer/check/judgement.hpp"
#include "analyzer/check/test_names.hpp"
#include "analyzer/graph/type_traits.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// Caches of a library keep meeting new inputs all through a suite, but slower than this.
constexpr std::int64_t kMaxTestsPerLeakedObject = 10;
constexpr std::int64_t kMinGrowthForAWarning = 20;
/// For two samples that leave an interval.
constexpr std::uint64_t kEnoughTests = 10;
constexpr const char* kTooFew = " has too few tests to show a collection that grows test by test.";
constexpr const char* kTooQuick =
    " ran ahead of its xUnit's reports, so a collection that grows can only warn. xUnit 2.8.1 and later "
    "report in time.";

/// The timer of a Task.Delay or CancelAfter that holds nothing of the program's. Tests guard against hangs
/// so.
bool isTimeout(const Finding& finding, const Snapshot& snapshot) {
  const ObjectId example = snapshot.objectAt(finding.example);
  if (finding.rule != "timer" || !isFrameworkName(finding.type) || !isSome(example)) return false;
  const auto isWaiting = [&](ObjectId object) {
    const std::string& type = snapshot.typeOf(object).name;
    return type.starts_with("System.Threading.Tasks.Task.") ||
           type.starts_with("System.Threading.CancellationTokenSource");
  };
  return isWaiting(example) || std::ranges::any_of(snapshot.objects.targetsOf(example), isWaiting);
}

bool isRegistration(const Finding& finding) {
  return finding.rule == "static-event" || finding.rule == "instance-event" || finding.rule == "timer" ||
         finding.rule == "cancellation-registration";
}

/// Each test class brings new types, so such a cache grows with a suite, yet only as far as the code does.
bool isKeyedByCode(const Finding& finding) {
  return std::ranges::any_of(finding.path, [](const PathStep& step) {
    const std::size_t key = step.type.find('<');
    if (key == std::string::npos || (step.type.find("Dictionary<") == std::string::npos &&
                                     step.type.find("ConditionalWeakTable<") == std::string::npos)) {
      return false;
    }
    std::string_view name = std::string_view(step.type).substr(key + 1);
    for (const std::string_view tuple : {"System.ValueTuple<", "System.Tuple<"}) {
      if (name.starts_with(tuple)) name.remove_prefix(tuple.size());
    }
    return name.starts_with("System.Type,") || name.starts_with("System.RuntimeType") ||
           name.starts_with("System.Reflection.");
  });
}

class TestRunJudge {
 public:
  TestRunJudge(const Recording& recording, Series series)
      : recording_(recording),
        series_(std::move(series)),
        summaries_(series_.summaries),
        samples_(recording.samples) {
    samples_.push_back(*recording.last);
    if (isReportedLate()) countUnreportedTests();
  }

  Judgement judge(const Policy& policy) {
    const std::size_t last = samples_.size() - 1;
    std::vector<std::size_t> steady = {last};
    for (std::size_t index = last; index-- > 0 && steady.size() < 3;) {
      const std::uint64_t position = samples_[index].position;
      const bool isDistinct = position > 0 && position < samples_[steady.front()].position;
      if (isDistinct && leavesAnInterval(samples_[index], samples_[last]))
        steady.insert(steady.begin(), index);
    }
    Judgement judgement{.host = recording_.name, .scope = scopeOf(steady), .warnings = series_.warnings};
    if (steady.size() < 3) {
      judgement.warnings.push_back(
          recording_.name +
          (isReportedLate() && samples_.back().position >= kEnoughTests ? kTooQuick : kTooFew));
    }

    addSteadyGrowth(steady);
    judgement.dumps = series_.names;
    if (last > 0) addRegistrations({0, last});
    for (Finding& finding : findFinishedTests(series_.last, TestClasses(recording_.testClasses), findings_)) {
      add(std::move(finding));
    }
    if (steady.size() == 3) addBursts({steady.front(), last});
    if (steady.size() < 3 && isReportedLate()) addBursts({0, last});

    judgement.conclude(std::move(findings_), series_.last, policy);
    for (HostFinding& found : judgement.findings) {
      if (found.finding.rule == kBudgetRule) continue;
      found.tests = testsBehind(found.finding, series_.last, recording_);
      if (found.tests.empty())
        found.tests = classesRunningIn(recording_, intervalsThatAdded(found.finding.type));
    }
    return judgement;
  }

 private:
  /// The hook takes a sample before the first test only for xUnit before 2.8.1.
  bool isReportedLate() const { return samples_.size() > 1 && samples_.front().position == 0; }

  /// Tests that had started by a sample, but that the hook had not heard of, are still in xUnit's queue.
  void countUnreportedTests() {
    for (std::size_t index = 1; index + 1 < samples_.size(); ++index) {
      const std::uint64_t queued = summaries_[index].typeNamed("Xunit.Sdk.TestStarting").count;
      samples_[index].position = std::min(
          samples_[index].position + queued - std::min<std::uint64_t>(queued, 1), samples_.back().position);
    }
  }

  std::vector<std::uint64_t> positionsAt(const std::vector<std::size_t>& indices) const {
    std::vector<std::uint64_t> positions(indices.size());
    std::ranges::transform(indices, positions.begin(),
                           [&](std::size_t index) { return samples_[index].position; });
    return positions;
  }

  std::vector<IdRange<std::size_t>> intervalsThatAdded(const std::string& type) const {
    std::vector<IdRange<std::size_t>> intervals;
    for (std::size_t index = 1; index < samples_.size(); ++index) {
      if (summaries_[index].typeNamed(type).count > summaries_[index - 1].typeNamed(type).count) {
        intervals.push_back({samples_[index - 1].position, samples_[index].position});
      }
    }
    return intervals;
  }

  std::string scopeOf(const std::vector<std::size_t>& indices) const {
    std::string positions;
    for (const std::uint64_t position : positionsAt(indices))
      positions += (positions.empty() ? "" : ", ") + formatCount(position);
    return formatQuantity(samples_.back().position, "test") + ", compared after " + positions;
  }

  /// The findings between some of the samples, the last among them.
  std::vector<Finding> findingsAt(const std::vector<std::size_t>& indices) {
    series_.names.clear();
    series_.summaries.clear();
    for (const std::size_t index : indices) {
      series_.names.push_back(samples_[index].path);
      series_.summaries.push_back(summaries_[index]);
    }
    series_.isComparable = isComparable_ && indices.size() > 1;
    std::vector<Finding> found = diagnoseProgram(series_).findings;
    std::erase_if(found, [&](const Finding& finding) {
      return finding.confidence != Confidence::NoGrowth && !isRegistration(finding) && isKeyedByCode(finding);
    });
    return found;
  }

  /// Of two findings about one bug the first stays, unless only the second is a leak.
  void add(Finding finding) {
    if (isTimeout(finding, series_.last.snapshot()))
      demote(finding, "These are timeouts, which end by themselves.");
    const auto same =
        std::ranges::find_if(findings_, [&](const Finding& other) { return isSameBug(other, finding); });
    if (same == findings_.end()) {
      findings_.push_back(std::move(finding));
    } else if (finding.severity < same->severity) {
      *same = std::move(finding);
    }
  }

  void addSteadyGrowth(const std::vector<std::size_t>& indices) {
    const std::vector<std::uint64_t> positions = positionsAt(indices);
    const std::int64_t tests = changeBetween(positions.front(), positions.back());
    for (Finding& finding : findingsAt(indices)) {
      if (finding.confidence != Confidence::NoGrowth && !isRegistration(finding)) {
        if (positions.size() < 3) {
          demote(finding, "With so few tests, this may be warm-up.");
        } else if (isLevellingOff(finding, positions)) {
          demote(finding, "The growth is levelling off, as when a cache fills up.");
        } else if (finding.countGrowth > 0 && finding.countGrowth * kMaxTestsPerLeakedObject < tests) {
          demote(finding, "Few of the tests add to it, as with a cache that is still meeting new keys.");
        }
      }
      add(std::move(finding));
    }
  }

  void addRegistrations(const std::vector<std::size_t>& indices) {
    for (Finding& finding : findingsAt(indices)) {
      if (!isRegistration(finding) || finding.confidence == Confidence::NoGrowth) continue;
      finding.severity = Severity::Leak;
      addBetween(indices, std::move(finding),
                 "They were added after test {}, and are still there after all {}.");
    }
  }

  void addBursts(const std::vector<std::size_t>& indices) {
    for (Finding& finding : findingsAt(indices)) {
      // From before the first test, anything that is set up once has grown. Only collections are of interest.
      const bool isSetUp = samples_[indices.front()].position == 0 && !finding.rule.starts_with("unbounded-");
      if (finding.countGrowth < kMinGrowthForAWarning || isSetUp) continue;
      finding.severity = Severity::Warning;
      addBetween(
          indices, std::move(finding),
          "It grew between tests {} and {}, with no steady trend: a few tests leak, or a cache filled up.");
    }
  }

  void addBetween(const std::vector<std::size_t>& indices, Finding finding, const char* sentence) {
    const std::vector<std::uint64_t> positions = positionsAt(indices);
    finding.evidence.push_back(fmt::format(fmt::runtime(sentence), positions.front(), positions.back()));
    // Its verdict does not rest on a trend, so there is no call for a third dump.
    finding.confidence = Confidence::NoGrowth;
    add(std::move(finding));
  }

  const Recording& recording_;
  Series series_;
  bool isComparable_ = series_.isComparable;
  std::vector<Summary> summaries_;
  std::vector<Sample> samples_;
  std::vector<Finding> findings_;
};

}  // namespace

Judgement judgeTestRun(const Recording& recording, Series series, const Policy& policy) {
  const bool isUnusable =
      series.summaries.size() > 1 ? !series.isComparable : series.after().provenance.isIncomplete;
  Judgement judgement = TestRunJudge(recording, std::move(series)).judge(policy);
  if (isUnusable) judgement.doubt = "its dumps are incomplete or cannot be compared";
  return judgement;
}

}  // namespace gcdump
