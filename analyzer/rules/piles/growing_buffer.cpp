// A buffer that only gets longer.
#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

bool isBufferPile(const Pile& pile) {
  const Inquiry& inquiry = pile.inquiry;
  if (inquiry.is(pile.item(), "StringBuilder") && isSome(inquiry.tree.shapes[pile.item()].foldedExample))
    return true;
  const bool isBuffer =
      inquiry.kindOf(pile.item()) == TypeKind::Array || inquiry.kindOf(pile.item()) == TypeKind::String;
  return isBuffer && pile.item() == pile.entry() && pile.growth.finding.countGrowth <= 0;
}

bool explainBuffer(const Pile& /*pile*/, Finding& finding) {
  finding.advice = "Write it out and reset it from time to time, or give it a maximum size.";
  return true;
}

}  // namespace

const PileRule kGrowingBufferRule{"growing-buffer", PileRule::kOnlyWithGrowth, isBufferPile, explainBuffer};

}  // namespace gcdump
