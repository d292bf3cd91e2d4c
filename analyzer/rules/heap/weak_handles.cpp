// Weak GC handles that were never freed. They hold no object, so no holder grows.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

/// Reflection takes one for each type that it looks at.
constexpr std::int64_t kMinAddedWeakHandles = 5000;

void checkWeakHandles(Inquiry& inquiry) {
  const Readings handles =
      inquiry.read([](const Summary& summary) { return summary.gauges.bareWeakHandles; }, Fact::Handles);
  const bool isExplained = std::ranges::any_of(
      inquiry.piles, [&](const Growth& pile) { return pile.finding.countGrowth * 4 >= handles.added(); });
  if (!handles.rises(kMinAddedWeakHandles) || isExplained) return;
  Finding finding{
      .rule = "weak-handles", .holder = "handle table", .type = "System.Runtime.InteropServices.GCHandle"};
  handles.showGrowth(finding);
  finding.evidence = {
      fmt::format("{} are weak handles that no WeakReference owns. Collections have to visit each.",
                  countedVictims(finding))};
  finding.advice = "Call GCHandle.Free even after the target has died, or use WeakReference<T>.";
  inquiry.findings.push_back(std::move(finding));
}

}  // namespace

const HeapRule kWeakHandlesRule{{"weak-handles"}, {Fact::Handles}, checkWeakHandles};

}  // namespace gcdump
