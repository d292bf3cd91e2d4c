// The two kinds of rule, and the list of them. docs/rules.md describes each.
#pragma once

#include <initializer_list>

#include "analyzer/rules/pile.hpp"

namespace gcdump {

/// Knows one kind of holder. It puts the general method's finding into the words of that pattern.
struct PileRule {
  static constexpr std::uint64_t kOnlyWithGrowth = UINT64_MAX;

  std::string_view name;
  /// How many items deserve a warning when there is no earlier dump to show growth.
  std::uint64_t minItems = kOnlyWithGrowth;
  /// Must be cheap: it is asked about every pile.
  bool (*matches)(const Pile& pile) = nullptr;
  /// Sets evidence and advice. Returns false if a closer look shows that nothing is wrong.
  bool (*explain)(const Pile& pile, Finding& finding) = nullptr;
};

/// Looks at the heap as a whole, and adds findings. It may take over piles that are symptoms of them.
struct HeapRule {
  std::initializer_list<std::string_view> names;
  std::initializer_list<Fact> needs;
  void (*run)(Inquiry& inquiry) = nullptr;
};

/// In order of precedence: the first that matches a pile explains it.
std::span<const PileRule* const> pileRules();
/// In the order in which they run, after the pile rules.
std::span<const HeapRule* const> heapRules();

/// Null if no rule knows the pile.
const PileRule* ruleFor(const Pile& pile);

/// What the event rules call a pile of static handlers.
inline constexpr std::string_view kRepeatedHandlerRuleName = "repeated-handler";

// In piles/.
extern const PileRule kStaticEventRule, kInstanceEventRule, kTimerRule, kCancellationRule, kEndlessTaskRule,
    kAbandonedWaitRule, kRootScopeRule, kThreadLocalRule, kWeakTableRule, kMeterRule, kInternedStringsRule,
    kPinnedHandleRule, kStrongHandleRule, kCacheRule, kBacklogRule, kStalledAsyncRule, kLargePileRule,
    kGrowingBufferRule, kCollectionRule;

// In heap/.
extern const HeapRule kFinalizerQueueRule, kThreadsRule, kLoadContextRule, kDynamicAssembliesRule,
    kWeakHandlesRule, kDisposedRule, kEmptyFinalizerRule, kUndisposedRule, kLohChurnRule,
    kLohFragmentationRule, kSparseCollectionsRule, kLohRetainedRule, kDuplicateStringsRule, kDirtyCardsRule;

}  // namespace gcdump
