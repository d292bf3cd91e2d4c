// Judges an ordinary program by the last two thirds of its run. The rest is warm-up.

#include <fmt/core.h>

#include "analyzer/check/growth_over_run.hpp"
#include "analyzer/check/judgement.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kDumpsForATrend = 3;

/// `end` and up to two samples before it, each at most 60% of the age of the next if there are such.
std::vector<Sample> spacedUpTo(const Sample& end, const std::vector<Sample>& samples) {
  const auto pick = [&](const auto& isEarlyEnough) {
    std::vector<Sample> chosen = {end};
    for (auto sample = samples.rbegin(); sample != samples.rend() && chosen.size() < kDumpsForATrend;
         ++sample) {
      if (isEarlyEnough(*sample, chosen.front())) chosen.insert(chosen.begin(), *sample);
    }
    return chosen;
  };
  std::vector<Sample> wide =
      pick([](const Sample& sample, const Sample& next) { return sample.position * 5 <= next.position * 3; });
  return wide.size() == kDumpsForATrend ? wide : pick(leavesAnInterval);
}

Judgement judgeSamples(const std::vector<Sample>& samples, const Series& series, const Policy& policy) {
  Judgement judgement = judgeDumps(series, policy);
  std::string ages;
  for (const Sample& sample : samples) {
    ages += fmt::format("{}{:.1f}", ages.empty() ? "" : ", ", static_cast<double>(sample.position) / 1000);
  }
  judgement.scope = "snapshots after " + ages + " s";
  const bool isTooShort = samples.size() < kDumpsForATrend;
  if (isTooShort) {
    judgement.doubt = "it ended too soon to tell a leak from warm-up; let it run for a few seconds";
    judgement.canBeSkipped = true;
  }
  for (HostFinding& found : judgement.findings) {
    if (found.finding.confidence == Confidence::NoGrowth) continue;
    if (isTooShort) {
      demote(found.finding, "This may be warm-up.");
    } else if (isLevellingOff(found.finding, positionsOf(samples))) {
      demote(found.finding, "The growth is levelling off, as when a cache fills up.");
    }
  }
  return judgement;
}

void addOrSharpen(std::vector<HostFinding>& findings, HostFinding found) {
  const auto isSame = [&](const HostFinding& known) { return isSameBug(known.finding, found.finding); };
  const auto same = std::ranges::find_if(findings, isSame);
  if (same != findings.end() && same->finding.severity <= found.finding.severity) return;
  std::erase_if(findings, isSame);
  findings.insert(findings.begin(), std::move(found));
}

}  // namespace

Judgement judgeProgramRun(const Recording& recording, const Policy& policy, const OpenOptions& options) {
  if (recording.samples.empty() && !recording.last) {
    return {.host = recording.name, .doubt = "it ended before its first snapshot", .canBeSkipped = true};
  }
  const std::vector<Sample> toExit =
      spacedUpTo(recording.last ? *recording.last : recording.samples.back(), recording.samples);
  const Series atExit = Series::open(pathsOf(toExit), options);
  Judgement judgement = judgeSamples(toExit, atExit, policy);
  judgement.host = recording.name;
  if (!recording.last) return judgement;
  for (HostFinding& found : judgement.findings) {
    if (found.finding.confidence == Confidence::NoGrowth)
      demote(found.finding, "This was seen at exit, after teardown.");
  }
  if (recording.samples.empty()) return judgement;

  // What Main or a host held is gone by the time the program exits, and only the samples before show it.
  const std::vector<Sample> running = spacedUpTo(recording.samples.back(), recording.samples);
  if (running.size() < kDumpsForATrend) return judgement;
  const Series whileRunning = Series::open(pathsOf(running), options);
  for (HostFinding& found : judgeSamples(running, whileRunning, policy).findings) {
    const Finding& finding = found.finding;
    const auto drop = changeBetween(atExit.after().totals.liveBytes, whileRunning.after().totals.liveBytes);
    const auto fewer = changeBetween(atExit.after().typeNamed(finding.type).count,
                                     whileRunning.after().typeNamed(finding.type).count);
    const bool isGoneAtExit =
        drop * 2 > finding.bytesGrowth || (fewer > 0 && fewer * 2 > finding.countGrowth);
    const bool needsNoGrowth = finding.confidence == Confidence::NoGrowth;
    if (finding.rule == kBudgetRule ||
        (finding.severity == Severity::Leak && (isGoneAtExit || needsNoGrowth))) {
      addOrSharpen(judgement.findings, std::move(found));
    }
  }
  return judgement;
}

}  // namespace gcdump
