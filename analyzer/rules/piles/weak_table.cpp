// Values of dependent handles whose key does not die.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinDependents = 100;

bool isDependentPile(const Pile& pile) {
  return pile.inquiry.tree.shapes[pile.item()].via == ReferenceKind::Dependent;
}

bool explainDependents(const Pile& pile, Finding& finding) {
  finding.evidence = {
      fmt::format("{} are ConditionalWeakTable values under a key that lives on.", countedVictims(finding))};
  finding.advice = "Remove the entry when it is done with, or use a key that dies with it.";
  if (isSome(pile.carried("ConditionalWeakTable"))) {
    finding.evidence.emplace_back("Each value refers back to its table, so the table does not die either.");
    finding.advice = "Keep the value from referring to its table, or clear the table when it is done with.";
  }
  return true;
}

}  // namespace

const PileRule kWeakTableRule{"weak-table", kMinDependents, isDependentPile, explainDependents};

}  // namespace gcdump
