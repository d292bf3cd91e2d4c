#include "analyzer/rules/rule.hpp"

#include <array>

namespace gcdump {

std::span<const PileRule* const> pileRules() {
  static constexpr std::array kRules = {
      // The framework's own holders.
      &kTimerRule, &kCancellationRule, &kEndlessTaskRule, &kAbandonedWaitRule, &kRootScopeRule,
      &kThreadLocalRule, &kWeakTableRule, &kMeterRule, &kInternedStringsRule, &kPinnedHandleRule,
      &kStrongHandleRule, &kStaticEventRule, &kInstanceEventRule,
      // Collections, told apart by what is in them.
      &kCacheRule, &kStalledAsyncRule, &kBacklogRule, &kLargePileRule, &kGrowingBufferRule, &kCollectionRule};
  return kRules;
}

std::span<const HeapRule* const> heapRules() {
  static constexpr std::array kRules = {// Leaks.
                                        &kFinalizerQueueRule, &kThreadsRule, &kLoadContextRule,
                                        &kDynamicAssembliesRule, &kWeakHandlesRule, &kDisposedRule,
                                        // Waste, outside what those have blamed.
                                        &kEmptyFinalizerRule, &kUndisposedRule, &kLohChurnRule,
                                        &kLohFragmentationRule, &kSparseCollectionsRule, &kLohRetainedRule,
                                        &kDuplicateStringsRule, &kDirtyCardsRule};
  return kRules;
}

const PileRule* ruleFor(const Pile& pile) {
  const auto found =
      std::ranges::find_if(pileRules(), [&](const PileRule* rule) { return rule->matches(pile); });
  return found == pileRules().end() ? nullptr : *found;
}

}  // namespace gcdump
