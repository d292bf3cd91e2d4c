// Disposable services that a container keeps until its scope ends.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

/// Singletons are on the same list, but there are few of each type.
constexpr std::uint64_t kMinServices = 20;

bool isScopePile(const Pile& pile) {
  return pile.inquiry.is(pile.owner(), "ServiceProviderEngineScope") && pile.inquiry.is(pile.entry(), "List");
}

bool explainScope(const Pile& /*pile*/, Finding& finding) {
  finding.evidence = {
      fmt::format("{} were resolved from a long-lived scope, which keeps each disposable that it makes.",
                  countedVictims(finding))};
  finding.advice =
      "Resolve them from a scope made with CreateScope and dispose that, or create them with a factory.";
  return true;
}

}  // namespace

const PileRule kRootScopeRule{"di-root-scope", kMinServices, isScopePile, explainScope};

}  // namespace gcdump
