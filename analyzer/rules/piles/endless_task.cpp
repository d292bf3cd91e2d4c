// Continuations of a task that does not end.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinContinuations = 100;

bool isContinuationPile(const Pile& pile) {
  const Inquiry& inquiry = pile.inquiry;
  if (!inquiry.is(pile.entry(), "List")) return false;
  return pile.fieldName() == "m_continuationObject" ||
         (pile.fieldName().empty() && inquiry.is(pile.owner(), "Task"));
}

bool explainContinuations(const Pile& pile, Finding& finding) {
  const std::string callback = pile.callback();
  finding.evidence = {fmt::format("{} wait for a task that has not ended{}.", countedVictims(finding),
                                  callback.empty() ? "" : ", to run " + callback)};
  finding.advice = "Pass ContinueWith or WaitAsync a token, and cancel it once the result no longer matters.";
  return true;
}

}  // namespace

const PileRule kEndlessTaskRule{"endless-task", kMinContinuations, isContinuationPile, explainContinuations};

}  // namespace gcdump
