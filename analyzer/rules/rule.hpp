// The rules that look at the heap as a whole: for leaks that no holder shows, and for waste. docs/rules.md
// describes each.
#pragma once

#include <initializer_list>

#include "analyzer/findings/inquiry.hpp"
#include "analyzer/report/wording.hpp"

namespace gcdump {

/// Adds findings. It may take over suspects that are only symptoms of them.
struct Rule {
  std::initializer_list<std::string_view> names;
  std::initializer_list<Fact> needs;
  void (*run)(Inquiry& inquiry) = nullptr;
};

extern const Rule kFinalizerQueueRule, kThreadsRule, kLoadContextRule, kDynamicAssembliesRule,
    kWeakHandlesRule, kDisposedRule, kEmptyFinalizerRule, kUndisposedRule, kLohChurnRule,
    kLohFragmentationRule, kSparseCollectionsRule, kLohRetainedRule, kDuplicateStringsRule, kDirtyCardsRule,
    kAbandonedMallocRule, kUnownedMallocRule, kPinnedRegionsRule;

/// In the order in which they run: leaks, then waste outside what those have blamed.
inline constexpr std::array kRules = {&kFinalizerQueueRule,    &kThreadsRule,           &kLoadContextRule,
                                      &kDynamicAssembliesRule, &kWeakHandlesRule,       &kDisposedRule,
                                      &kUnownedMallocRule,     &kAbandonedMallocRule,   &kPinnedRegionsRule,
                                      &kEmptyFinalizerRule,    &kUndisposedRule,        &kLohChurnRule,
                                      &kLohFragmentationRule,  &kSparseCollectionsRule, &kLohRetainedRule,
                                      &kDuplicateStringsRule,  &kDirtyCardsRule};

}  // namespace gcdump
