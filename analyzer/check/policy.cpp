#include "analyzer/check/policy.hpp"

#include <fmt/core.h>

#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"
#include "analyzer/text/type_names.hpp"

namespace gcdump {
namespace {

std::string limitsText(const Limits& limits) {
  const std::string count = limits.count == Limits::kUnlimited ? "" : formatQuantity(limits.count, "object");
  const std::string bytes = limits.bytes == Limits::kUnlimited ? "" : formatBytes(limits.bytes);
  return count + (count.empty() || bytes.empty() ? "" : " and ") + bytes;
}

}  // namespace

bool Ignore::covers(const Finding& finding) const {
  return matchesGlob(rule, finding.rule) && matchesGlob(holder, finding.holder) &&
         matchesGlob(type, finding.type) && matchesGlob(fingerprint, finding.fingerprint());
}

RuleAction Policy::actionFor(const Finding& finding) const {
  const auto chosen = rules.find(finding.rule);
  if (finding.rule == kBudgetRule) return chosen == rules.end() ? RuleAction::Fail : chosen->second;
  const RuleAction usual = finding.severity <= failsOn ? RuleAction::Fail : RuleAction::Warn;
  const RuleAction action = chosen == rules.end() ? usual : chosen->second;
  const bool isTolerated = tolerance.isSet() && tolerance.allows(finding.count, finding.bytes);
  return action == RuleAction::Fail && isTolerated ? RuleAction::Warn : action;
}

std::vector<Finding> Policy::overspentBudgets(const Heap& heap) const {
  const Snapshot& snapshot = heap.snapshot();
  std::vector<Finding> findings;
  for (const Budget& budget : budgets) {
    Totals spent;
    BitSet<TypeId> types(snapshot.types.size());
    for (const TypeId type : snapshot.types.ids()) {
      if (!matchesGlob(budget.type, sourceTypeName(snapshot.types[type].name))) continue;
      types.insert(type);
      spent += heap.totals().byType[type];
    }
    if (budget.limits.allows(spent.liveCount, spent.liveBytes)) continue;

    const bool isWholeHeap = budget.type == "*";
    Finding finding{.rule = kBudgetRule, .holder = isWholeHeap ? "the live heap" : budget.type};
    if (!isWholeHeap) {
      describeVictims(finding, heap, instancesOf(heap, [&](TypeId type) { return types.contains(type); }));
    }
    finding.type = budget.type;
    finding.count = spent.liveCount;
    finding.bytes = spent.liveBytes;
    finding.notes = {fmt::format("Alive: {} of {}. The budget is {}.",
                                 formatQuantity(spent.liveCount, "object"), formatBytes(spent.liveBytes),
                                 limitsText(budget.limits))};
    finding.advice =
        "`gcdump stat` on the dump shows what takes the room. If it is needed, raise the budget.";
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace gcdump
