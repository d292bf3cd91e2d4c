// Caches without a limit.
#include <fmt/core.h>

#include <cstring>

#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

bool isMemoryCache(const Pile& pile) {
  return pile.inquiry.is(pile.item(), "CacheEntry") || pile.inquiry.is(pile.item(), "MemoryCacheEntry");
}

bool isCachePile(const Pile& pile) {
  if (isMemoryCache(pile)) return true;
  const bool isMap =
      pile.isInside("Dictionary") || pile.isInside("ConcurrentDictionary") || pile.isInside("Hashtable");
  return isMap && strcasestr(holderName(pile.inquiry.heap, pile.growth.holder).c_str(), "cache") != nullptr;
}

bool explainCache(const Pile& pile, Finding& finding) {
  finding.evidence = {fmt::format("{} are cached here.", countedVictims(finding))};
  finding.advice = isMemoryCache(pile)
                       ? "Give entries an expiry or the cache a SizeLimit, and check that keys repeat."
                       : "Evict entries by age or number, and check that keys repeat and compare by value.";
  return true;
}

}  // namespace

const PileRule kCacheRule{"unbounded-cache", PileRule::kOnlyWithGrowth, isCachePile, explainCache};

}  // namespace gcdump
