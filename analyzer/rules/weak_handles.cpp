// Weak GC handles that were never freed. They hold no object, so no holder grows.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

/// Reflection takes one for each type that it looks at.
constexpr std::int64_t kMinAddedWeakHandles = 5000;

void checkWeakHandles(Inquiry& inquiry) {
  const HolderHistory handles =
      inquiry.read([](const Summary& summary) { return summary.gauges.bareWeakHandles; }, Fact::Handles);
  const bool isExplained = std::ranges::any_of(inquiry.suspects, [&](const Suspect& suspect) {
    return suspect.verdict.added * 4 >= recentOf(handles);
  });
  Finding finding{
      .rule = "weak-handles", .holder = "handle table", .type = "System.Runtime.InteropServices.GCHandle"};
  if (isExplained || !judgeFigure(handles, kMinAddedWeakHandles, finding)) return;
  finding.notes = {
      fmt::format("{} are weak handles whose object has died, and that no WeakReference owns. Collections "
                  "have to visit each.",
                  countedVictims(finding))};
  finding.advice = "Call GCHandle.Free even after the target has died, or use WeakReference<T>.";
  inquiry.findings.push_back(std::move(finding));
}

}  // namespace

const Rule kWeakHandlesRule{{"weak-handles"}, {Fact::Handles}, checkWeakHandles};

}  // namespace gcdump
