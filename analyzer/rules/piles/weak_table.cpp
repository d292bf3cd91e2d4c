// Values of dependent handles whose key does not die.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinDependents = 100;

bool isDependentPile(const Pile& pile) {
  const Inquiry& inquiry = pile.inquiry;
  if (inquiry.tree.shapes[pile.item()].via == ReferenceKind::Dependent) return true;
  // A .gcdump makes a root of each value.
  return !isSome(pile.owner()) && inquiry.rootKindOf(pile.item()) == RootKind::Other &&
         isSome(pile.carried("ConditionalWeakTable"));
}

bool explainDependents(const Pile& pile, Finding& finding) {
  // The entries of a table that has died go with the next collection.
  if (!isSome(pile.carried("ConditionalWeakTable")) && pile.awaitsFinalizersOf("ConditionalWeakTable"))
    return false;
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
