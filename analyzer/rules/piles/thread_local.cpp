// Values of ThreadLocal objects that were never disposed.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinThreadLocals = 100;

bool isIdPile(const Pile& pile) {
  return pile.inquiry.is(pile.owner(), "IdManager");
}

bool isSlotPile(const Pile& pile) {
  return isIdPile(pile) ||
         (pile.inquiry.is(pile.item(), "LinkedSlot") && pile.inquiry.kindOf(pile.entry()) == TypeKind::Array);
}

bool explainSlots(const Pile& pile, Finding& finding) {
  // The ids only count the ThreadLocal objects, whatever holds those.
  if (isIdPile(pile)) return false;
  const auto isThreadLocal = [&](ShapeId shape) { return pile.inquiry.is(shape, "ThreadLocal"); };
  finding.evidence = {fmt::format("{} are a thread's values of ThreadLocal objects that were not disposed.",
                                  countedVictims(finding))};
  finding.advice = "Dispose each ThreadLocal, or share a static one.";
  if (isSome(pile.carried(isThreadLocal))) {
    finding.evidence.emplace_back("Each value refers back to its ThreadLocal, so no finalizer will free it.");
  } else if (pile.awaitsFinalizersOf("ThreadLocal")) {
    finding.severity = Severity::Warning;
    finding.evidence.emplace_back("Those have died, so a collection will free the values.");
  }
  return true;
}

}  // namespace

const PileRule kThreadLocalRule{"thread-local", kMinThreadLocals, isSlotPile, explainSlots};

}  // namespace gcdump
