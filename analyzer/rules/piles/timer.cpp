// Timers that were never stopped. The timer queue holds their callback and state.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinTimers = 100;

bool isTimerPile(const Pile& pile) {
  return pile.inquiry.is(pile.item(), "TimerQueueTimer");
}

/// A Timer that nothing refers to has a finalizable part, which stops it after the next collection.
bool willStopByThemselves(const Pile& pile) {
  const Inquiry& inquiry = pile.inquiry;
  const Readings held = inquiry.read(
      [](const Summary& summary) { return summary.typeNamed("System.Threading.TimerHolder").count; });
  const std::uint64_t dropped = inquiry.series.after().typeNamed("System.Threading.TimerHolder").deadCount;
  return dropped * 2 > inquiry.tree.shapes[pile.item()].count && dropped > held.recent();
}

bool explainTimers(const Pile& pile, Finding& finding) {
  const std::string callback = pile.callback();
  // Which of a queue's two lists has a timer depends on the moment.
  finding.holder = "System.Threading.TimerQueue";
  finding.evidence = {fmt::format("{} {}{}.", countedVictims(finding),
                                  pile.hasUserVictims() ? "are held by running timers" : "are running",
                                  callback.empty() ? "" : ", to call " + callback)};
  if (isSome(pile.carried("DelayPromise")) || isSome(pile.carried("DelayPromiseWithCancellation"))) {
    finding.advice = "Cancel a Task.Delay that is no longer needed, or set the timeout with Task.WaitAsync.";
  } else if (!pile.hasUserVictims() && isSome(pile.carried("CancellationTokenSource"))) {
    finding.advice = "Dispose a CancellationTokenSource that has a timeout when its work is done.";
  } else {
    finding.advice =
        "Dispose the timer when its owner is done. A running timer keeps its callback and state alive.";
  }
  if (willStopByThemselves(pile)) {
    finding.severity = Severity::Warning;
    finding.evidence.emplace_back("Nothing refers to these Timer objects, so a collection will stop them.");
  }
  return true;
}

}  // namespace

const PileRule kTimerRule{"timer", kMinTimers, isTimerPile, explainTimers};

}  // namespace gcdump
