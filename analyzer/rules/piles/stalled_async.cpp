// Async methods that wait for something that does not come.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

/// A busy server has many requests in flight.
constexpr std::uint64_t kMinSuspended = 1000;

ShapeId suspendedCallsOf(const Pile& pile) {
  return pile.carried(
      [&](ShapeId shape) { return !suspendedMethodOf(pile.inquiry.typeNameOf(shape)).empty(); });
}

bool isStalledPile(const Pile& pile) {
  const ShapeId calls = suspendedCallsOf(pile);
  if (!isSome(calls)) return false;
  // A list of tasks that have ended is only a list.
  constexpr std::uint32_t kFaulted = 0x200000;
  constexpr std::uint32_t kCanceled = 0x400000;
  constexpr std::uint32_t kRanToCompletion = 0x1000000;
  const std::uint32_t* state =
      pile.inquiry.snapshot.details[FieldFact::TaskState].find(pile.inquiry.tree.shapes[calls].example);
  if (state != nullptr && (*state & (kFaulted | kCanceled | kRanToCompletion)) != 0) return false;
  return pile.hasGrown() || !isFrameworkName(suspendedMethodOf(pile.inquiry.typeNameOf(calls)));
}

bool explainStalled(const Pile& pile, Finding& finding) {
  const ShapeId calls = suspendedCallsOf(pile);
  finding.evidence = {fmt::format("{} are held here, with calls of {} that have not finished.",
                                  countedVictims(finding),
                                  suspendedMethodOf(pile.inquiry.typeNameOf(calls)))};
  finding.advice =
      "Complete or cancel what they await on every path, a timeout included, and remove the entry then.";
  return true;
}

}  // namespace

const PileRule kStalledAsyncRule{"stalled-async", kMinSuspended, isStalledPile, explainStalled};

}  // namespace gcdump
