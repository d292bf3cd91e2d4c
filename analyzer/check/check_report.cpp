#include "analyzer/check/check_report.hpp"

#include <fmt/core.h>

#include "analyzer/report/findings_report.hpp"
#include "analyzer/text/escape.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxTestsListed = 5;

CheckedFinding checked(HostFinding found, const std::string& host, const Policy& policy,
                       const Baseline& baseline) {
  CheckedFinding result{std::move(found), host};
  const Finding& finding = result.finding;
  const RuleAction action = policy.actionFor(finding);
  const auto ignore =
      std::ranges::find_if(policy.ignores, [&](const Ignore& each) { return each.covers(finding); });
  if (action == RuleAction::Off || ignore != policy.ignores.end()) {
    result.outcome = Outcome::Ignored;
    result.reason = action == RuleAction::Off ? "The rule is off." : ignore->reason;
  } else if (baseline.contains(finding)) {
    result.outcome = Outcome::InBaseline;
    result.reason = "It is in the baseline.";
  } else if (action == RuleAction::Fail) {
    result.outcome = Outcome::Fails;
  }
  return result;
}

std::string testsSentence(const std::vector<std::string>& tests) {
  std::string listed;
  for (std::size_t index = 0; index < std::min(tests.size(), kMaxTestsListed); ++index) {
    listed += (index == 0 ? "" : ", ") + tests[index];
  }
  if (tests.size() > kMaxTestsListed) listed += fmt::format(" and {} more", tests.size() - kMaxTestsListed);
  return "Traced to " + listed + ".";
}

}  // namespace

std::string CheckedFinding::title() const {
  return printable(fmt::format("{} {}: {}", severityName(finding.severity), finding.rule, finding.holder));
}

std::string CheckedFinding::gcrootCommand() const {
  if (finding.example == Address{} || dump.empty()) return "";
  return "gcroot " + toHex(finding.example) + " " + shellWord(dump);
}

std::string CheckedFinding::details() const {
  std::string text = findingDetails(finding);
  for (const std::string& line : whereabouts()) text += printable(line) + "\n";
  return text;
}

std::vector<std::string> CheckedFinding::whereabouts() const {
  std::vector<std::string> lines;
  if (!tests.empty()) lines.push_back(testsSentence(tests));
  lines.push_back(fmt::format("In {}; fingerprint {}.", host, finding.fingerprint()));
  if (const std::string command = gcrootCommand(); !command.empty()) lines.push_back("$ " + command);
  return lines;
}

const Origin* CheckedFinding::location() const {
  const auto located = std::ranges::find_if(
      finding.origins, [](const Origin& origin) { return !origin.file.empty() && origin.line > 0; });
  return located == finding.origins.end() ? nullptr : &*located;
}

CheckReport CheckReport::of(std::vector<Judgement> judgements, const Policy& policy,
                            const Baseline& baseline) {
  CheckReport report{.policyPath = policy.path};
  for (Judgement& judgement : judgements) {
    // One project runs in a host for each target framework.
    const auto namesakes = std::ranges::count_if(report.hosts, [&](const Host& host) {
      return host.name == judgement.host || host.name.starts_with(judgement.host + " (");
    });
    if (namesakes > 0) judgement.host += fmt::format(" ({})", namesakes + 1);
    report.hosts.push_back({judgement.host, judgement.scope, judgement.doubt, judgement.dumps});
    std::ranges::move(judgement.warnings, std::back_inserter(report.warnings));
    for (HostFinding& found : judgement.findings) {
      report.findings.push_back(checked(std::move(found), judgement.host, policy, baseline));
    }
  }
  std::ranges::stable_sort(report.findings, {}, [](const CheckedFinding& each) {
    return std::pair(each.outcome, each.finding.severity);
  });
  return report;
}

void CheckReport::moveDumps(const std::string& from, const std::string& to) {
  for (CheckedFinding& each : findings) each.dump = to.empty() ? "" : to + each.dump.substr(from.size());
  for (std::string& warning : warnings) {
    if (warning.starts_with(from)) warning.replace(0, from.size() + 1, to.empty() ? "" : to + "/");
  }
}

std::size_t CheckReport::count(Outcome outcome) const {
  return std::ranges::count(findings, outcome, &CheckedFinding::outcome);
}

std::vector<std::string> CheckReport::errors() const {
  std::vector<std::string> sentences;
  if (commandStatus != 0)
    sentences.push_back(fmt::format("The command failed with exit code {}.", commandStatus));
  for (const Host& host : hosts) {
    if (host.doubt.empty()) continue;
    sentences.push_back(
        printable(fmt::format("Cannot judge {}: {}{}", host.name.empty() ? "the run" : host.name, host.doubt,
                              host.doubt.ends_with('.') ? "" : ".")));
  }
  return sentences;
}

std::string CheckReport::summary() const {
  std::string tally;
  const auto add = [&](Outcome outcome, const std::string& words) {
    if (count(outcome) > 0) tally += (tally.empty() ? "" : ", ") + words;
  };
  add(Outcome::Fails, formatQuantity(count(Outcome::Fails), "failing finding"));
  add(Outcome::Warns, formatQuantity(count(Outcome::Warns), "warning"));
  add(Outcome::InBaseline, formatCount(count(Outcome::InBaseline)) + " in the baseline");
  add(Outcome::Ignored, formatCount(count(Outcome::Ignored)) + " ignored");
  if (tally.empty()) return passes() ? "gcdump check passed: no leak found." : "gcdump check failed.";
  return fmt::format("gcdump check {}: {}.", passes() ? "passed" : "failed", tally);
}

}  // namespace gcdump
