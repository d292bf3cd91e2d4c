// Registrations with a cancellation token that lives on.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinRegistrations = 100;

bool isRegistrationPile(const Pile& pile) {
  return pile.inquiry.is(pile.item(), "CallbackNode");
}

bool explainRegistrations(const Pile& pile, Finding& finding) {
  // Nodes of ended registrations are kept for reuse, and hold nothing.
  if (pile.fieldName() == "FreeNodeList") return false;
  const ShapeId linked = pile.carried([&](ShapeId shape) {
    return std::ranges::any_of(std::array{"Linked1", "Linked2", "LinkedN"}, [&](const std::string& kind) {
      return pile.inquiry.is(shape, kind + "CancellationTokenSource");
    });
  });
  if (isSome(linked)) {
    if (!pile.hasUserVictims()) pile.inquiry.pointAt(finding, linked);
    finding.evidence = {fmt::format("{} are linked to this token, which lives on.", countedVictims(finding))};
    finding.advice = "Dispose the result of CreateLinkedTokenSource when its work is done.";
    return true;
  }
  const std::string callback = pile.callback();
  finding.evidence = {fmt::format("{} are registered with this token{}.", countedVictims(finding),
                                  callback.empty() ? "" : ", to call " + callback)};
  finding.advice =
      "Dispose the registration that Register returns, or give the work a token that ends with it.";
  return true;
}

}  // namespace

const PileRule kCancellationRule{"cancellation-registration", kMinRegistrations, isRegistrationPile,
                                 explainRegistrations};

}  // namespace gcdump
