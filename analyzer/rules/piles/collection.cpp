// Any other collection that is only added to.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

bool isCollectionPile(const Pile& pile) {
  return pile.inquiry.typeNameOf(pile.entry()).starts_with("System.Collections.");
}

bool explainCollection(const Pile& pile, Finding& finding) {
  if (finding.countGrowth > 0 || !pile.hasGrown()) {
    finding.evidence = {fmt::format("{} pile up in this {}.", countedVictims(finding),
                                    shortTypeName(sourceTypeName(pile.inquiry.typeNameOf(pile.entry()))))};
  }
  const bool holdsDelegates =
      pile.inquiry.kindOf(pile.item()) == TypeKind::Delegate ||
      (pile.item() != pile.entry() &&
       pile.inquiry.kindOf(pile.inquiry.tree.shapes[pile.item()].parent) == TypeKind::Delegate);
  finding.advice = holdsDelegates ? "Remove a callback when its owner is done."
                                  : "Remove items when their work is done, or limit the collection's size.";
  return true;
}

}  // namespace

const PileRule kCollectionRule{"unbounded-collection", PileRule::kOnlyWithGrowth, isCollectionPile,
                               explainCollection};

}  // namespace gcdump
