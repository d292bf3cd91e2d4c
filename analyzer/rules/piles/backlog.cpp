// Queues whose writers outrun their readers.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

bool isQueuePile(const Pile& pile) {
  return std::ranges::any_of(
      std::array{"ConcurrentQueue", "SingleProducerSingleConsumerQueue", "Queue", "PriorityQueue", "Deque"},
      [&](std::string_view name) { return pile.isInside(name); });
}

bool explainQueue(const Pile& /*pile*/, Finding& finding) {
  finding.evidence = {fmt::format("{} wait in this queue: they come in faster than they are taken out.",
                                  countedVictims(finding))};
  finding.advice =
      "Check that the reader still runs, and bound the queue so that writers wait, as Channel.CreateBounded "
      "does.";
  return true;
}

}  // namespace

const PileRule kBacklogRule{"backlog", PileRule::kOnlyWithGrowth, isQueuePile, explainQueue};

}  // namespace gcdump
