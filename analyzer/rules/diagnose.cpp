#include "analyzer/rules/diagnose.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "analyzer/rules/rule.hpp"
#include "analyzer/rules/verdict.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// Each costs a few scans.
constexpr std::size_t kMaxStandingPiles = 10;

void explainGrowth(Inquiry& inquiry, std::vector<std::string>& warnings) {
  std::vector<Growth> growths = findGrowth(inquiry.series);
  if (growths.size() >= maxGrowths(inquiry.series)) {
    warnings.push_back(fmt::format("More holders grew than the {} that are reported; fix these first.",
                                   formatCount(growths.size())));
  }
  for (Growth& growth : growths) {
    const Pile pile(inquiry, growth);
    if (const PileRule* rule = ruleFor(pile)) {
      growth.finding.rule = rule->name;
      if (!rule->explain(pile, growth.finding)) continue;
    }
    inquiry.blame(growth.piles);
    inquiry.piles.push_back(std::move(growth));
  }
}

void explainStandingPiles(Inquiry& inquiry) {
  std::size_t examined = 0;
  for (Growth& growth : findStandingPiles(inquiry)) {
    const Pile pile(inquiry, growth);
    const PileRule* rule = inquiry.isBlamed(pile.item()) ? nullptr : ruleFor(pile);
    if (rule == nullptr || inquiry.tree.shapes[pile.item()].count < rule->minItems) continue;
    if (examined++ == kMaxStandingPiles) break;
    growth.finding = inquiry.describe(rule->name, pile.victim(), objectsOf(inquiry.heap, growth.victims));
    growth.finding.holder = holderName(inquiry.heap, growth.holder);
    growth.finding.bytes = std::max(growth.finding.bytes, inquiry.retainedBy(growth.entries));
    if (!rule->explain(pile, growth.finding)) continue;
    inquiry.blame(growth.piles);
    inquiry.piles.push_back(std::move(growth));
  }
}

void absorb(Finding& twin, const Finding& finding) {
  const std::string counted = countedVictims(twin);
  twin.count += finding.count;
  twin.bytes += finding.bytes;
  twin.countGrowth += finding.countGrowth;
  twin.bytesGrowth += finding.bytesGrowth;
  for (const auto history : {&Finding::countHistory, &Finding::bytesHistory}) {
    std::vector<std::uint64_t>& sum = twin.*history;
    if (sum.size() == (finding.*history).size())
      std::ranges::transform(sum, finding.*history, sum.begin(), std::plus{});
  }
  std::string& sentence = twin.evidence.front();
  if (const std::size_t at = sentence.find(counted); at != std::string::npos) {
    sentence.replace(at, counted.size(), countedVictims(twin));
  }
}

/// One bug can fill several holders of one name, such as the timer queues of several processors.
std::vector<Finding> mergeTwins(std::vector<Finding> findings) {
  sortFindings(findings);
  std::vector<Finding> merged;
  std::map<std::string, std::size_t> places;
  for (Finding& finding : findings) {
    const auto [place, isNew] = places.try_emplace(finding.fingerprint(), merged.size());
    if (isNew) {
      merged.push_back(std::move(finding));
    } else {
      absorb(merged[place->second], finding);
    }
  }
  sortFindings(merged);
  return merged;
}

/// Returns the names of the rules that could not run.
std::vector<std::string_view> runHeapRules(Inquiry& inquiry) {
  std::vector<std::string_view> skipped;
  const auto isKnown = [&](Fact fact) { return inquiry.snapshot.provenance.has(fact); };
  for (const HeapRule* rule : heapRules()) {
    if (std::ranges::all_of(rule->needs, isKnown)) {
      rule->run(inquiry);
    } else {
      skipped.insert(skipped.end(), rule->names);
    }
  }
  return skipped;
}

}  // namespace

Diagnosis diagnose(const Series& series) {
  Diagnosis diagnosis{.warnings = series.warnings};
  if (series.after().provenance.isIncomplete) {
    diagnosis.warnings.push_back(series.names.back() + " is incomplete, so no rule was run.");
    return diagnosis;
  }
  Inquiry inquiry(series);
  series.isComparable ? explainGrowth(inquiry, diagnosis.warnings) : explainStandingPiles(inquiry);
  if (const auto skipped = runHeapRules(inquiry); !skipped.empty()) {
    diagnosis.warnings.push_back(fmt::format("{} lacks the facts for these rules, which could not run: {}.",
                                             series.names.back(), fmt::join(skipped, ", ")));
  }

  for (Growth& pile : inquiry.piles) inquiry.findings.push_back(std::move(pile.finding));
  diagnosis.findings = mergeTwins(std::move(inquiry.findings));
  if (series.isComparable &&
      std::ranges::count(diagnosis.findings, Severity::Leak, &Finding::severity) == 0) {
    Verdict verdict = judgeFootprint(series.before(), series.after());
    diagnosis.verdict = verdict.cause;
    diagnosis.verdictText = std::move(verdict.text);
  }
  return diagnosis;
}

std::vector<std::string> ruleNames() {
  std::set<std::string_view> names = {"growth", kRepeatedHandlerRuleName};
  for (const PileRule* rule : pileRules()) names.insert(rule->name);
  for (const HeapRule* rule : heapRules()) names.insert(rule->names);
  return {names.begin(), names.end()};
}

}  // namespace gcdump
