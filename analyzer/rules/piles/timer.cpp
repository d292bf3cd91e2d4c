// Timers that were never stopped. The timer queue holds their callback and state.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinTimers = 100;

bool isTimerPile(const Pile& pile) {
  return pile.inquiry.is(pile.item(), "TimerQueueTimer");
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
  if (pile.awaitsFinalizersOf("TimerHolder")) {
    finding.severity = Severity::Warning;
    finding.evidence.emplace_back("Nothing refers to these Timer objects, so a collection will stop them.");
  }
  return true;
}

}  // namespace

const PileRule kTimerRule{"timer", kMinTimers, isTimerPile, explainTimers};

}  // namespace gcdump
