#include "analyzer/check/growth_over_run.hpp"

#include "analyzer/check/test_frameworks.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {

Diagnosis diagnoseProgram(const Series& series) {
  Diagnosis diagnosis = diagnose(series);
  std::erase_if(diagnosis.findings, isHeldByTestFramework);
  return diagnosis;
}

std::vector<std::string> pathsOf(const std::vector<Sample>& samples) {
  std::vector<std::string> paths(samples.size());
  std::ranges::transform(samples, paths.begin(), &Sample::path);
  return paths;
}

std::vector<std::uint64_t> positionsOf(const std::vector<Sample>& samples) {
  std::vector<std::uint64_t> positions(samples.size());
  std::ranges::transform(samples, positions.begin(), &Sample::position);
  return positions;
}

bool isLevellingOff(const Finding& finding, const std::vector<std::uint64_t>& positions) {
  constexpr double kSlowdown = 3;
  // Bytes come in steps as capacities double, so only objects show a pace.
  const std::vector<std::uint64_t>& counts = finding.countHistory;
  if (finding.countGrowth <= 0 || counts.size() < 3 || counts.size() != positions.size()) return false;
  const auto paceBefore = [&](std::size_t index) {
    return static_cast<double>(changeBetween(counts[index - 1], counts[index])) /
           static_cast<double>(std::max<std::uint64_t>(positions[index] - positions[index - 1], 1));
  };
  return paceBefore(counts.size() - 1) * kSlowdown < paceBefore(counts.size() - 2);
}

void demote(Finding& finding, std::string reason) {
  if (finding.severity != Severity::Leak) return;
  finding.severity = Severity::Warning;
  finding.evidence.push_back(std::move(reason));
}

bool isSameBug(const Finding& one, const Finding& other) {
  return one.holder == other.holder &&
         (one.type == other.type || (one.rule == other.rule && one.rule != "timer"));
}

}  // namespace gcdump
