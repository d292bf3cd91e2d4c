// Asynchronous waits that stay in a semaphore's queue.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinWaits = 100;

bool isWaitPile(const Pile& pile) {
  return pile.inquiry.is(pile.item(), "TaskNode");
}

bool explainWaits(const Pile& pile, Finding& finding) {
  const std::string waiter = pile.callback();
  finding.evidence = {fmt::format("{} wait in this semaphore's queue{}.", countedVictims(finding),
                                  waiter.empty() ? "" : ", from " + waiter)};
  finding.advice =
      waiter.empty()
          ? "Give WaitAsync the timeout or token itself. A wait that loses a WhenAny stays queued."
          : "Check that every path releases the semaphore, and give WaitAsync a timeout or a token.";
  return true;
}

}  // namespace

const PileRule kAbandonedWaitRule{"abandoned-wait", kMinWaits, isWaitPile, explainWaits};

}  // namespace gcdump
