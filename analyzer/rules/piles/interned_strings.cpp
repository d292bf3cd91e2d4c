// Strings that the program interned, which the runtime keeps for good.
#include <fmt/core.h>

#include "analyzer/growth/framework_caches.hpp"
#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

bool isInternedPile(const Pile& pile) {
  return areInternedStrings(pile.inquiry.heap, pile.item());
}

bool explainInterned(const Pile& /*pile*/, Finding& finding) {
  finding.holder = "interned strings";
  finding.evidence = {
      fmt::format("{} are interned, and stay until the process ends.", countedVictims(finding))};
  finding.advice =
      "Call string.Intern only on a small, fixed set of texts. For others, use a table of your own with a "
      "limit.";
  return true;
}

}  // namespace

const PileRule kInternedStringsRule{"interned-strings", PileRule::kOnlyWithGrowth, isInternedPile,
                                    explainInterned};

}  // namespace gcdump
