// Judges an ordinary program by the last two thirds of its run. The rest is warm-up.
#include <fmt/format.h>

#include "analyzer/check/judgement.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kDumpsForATrend = 3;

Judgement judgeSamples(std::vector<Sample> samples, const Policy& policy, const OpenOptions& options) {
  while (samples.size() > kDumpsForATrend && samples[1].position * 3 <= samples.back().position)
    samples.erase(samples.begin());
  std::vector<Series> lives;
  lives.push_back(Series::open(pathsOf(samples), options));
  Judgement judgement = judgeDumps(lives, policy);
  std::vector<double> ages(samples.size());
  std::ranges::transform(samples, ages.begin(),
                         [](const Sample& sample) { return static_cast<double>(sample.position) / 1000; });
  judgement.scope = fmt::format("snapshots after {:.1f} s", fmt::join(ages, ", "));
  if (samples.size() < kDumpsForATrend) {
    judgement.doubt = "it ended too soon to tell a leak from warm-up; let it run for a few seconds";
    judgement.canBeSkipped = true;
    for (HostFinding& found : judgement.findings) found.finding.severity = Severity::Warning;
  }
  return judgement;
}

}  // namespace

Judgement judgeProgramRun(const Recording& recording, const Policy& policy, const OpenOptions& options) {
  std::vector<Sample> samples = recording.samples;
  if (recording.last) samples.push_back(*recording.last);
  if (samples.empty())
    return {.host = recording.name, .doubt = "it ended before its first snapshot", .canBeSkipped = true};
  Judgement judgement = judgeSamples(samples, policy, options);
  judgement.host = recording.name;
  if (!recording.last) return judgement;
  // After teardown, disposed objects prove nothing.
  for (HostFinding& found : judgement.findings) {
    if (found.finding.confidence == Confidence::NoGrowth) found.finding.severity = Severity::Warning;
  }
  if (recording.samples.size() < kDumpsForATrend) return judgement;

  // What Main or a host held is gone by the time the program exits, and only the samples before show it.
  for (HostFinding& found : judgeSamples(recording.samples, policy, options).findings) {
    const Finding& finding = found.finding;
    const auto isSame = [&](const HostFinding& known) { return known.finding.holder == finding.holder; };
    const auto same = std::ranges::find_if(judgement.findings, isSame);
    const bool isGraver = same == judgement.findings.end() || finding.severity < same->finding.severity;
    if (!isGraver || (finding.severity != Severity::Leak && finding.rule != kBudgetRule)) continue;
    std::erase_if(judgement.findings, isSame);
    judgement.findings.insert(judgement.findings.begin(), std::move(found));
  }
  return judgement;
}

}  // namespace gcdump
