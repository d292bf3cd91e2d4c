// Diagnostic sources, which list themselves process-wide until they are disposed.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinMeters = 100;

bool isMeterPile(const Pile& pile) {
  return std::ranges::any_of(std::array{"Meter", "ActivitySource", "DiagnosticListener"},
                             [&](std::string_view name) { return pile.inquiry.is(pile.item(), name); });
}

bool explainMeters(const Pile& pile, Finding& finding) {
  finding.evidence = {
      fmt::format("{} are listed process-wide until they are disposed.", countedVictims(finding))};
  finding.advice = fmt::format("Create one {} and share it, instead of one for each use.",
                               shortTypeName(pile.inquiry.typeNameOf(pile.item())));
  return true;
}

}  // namespace

const PileRule kMeterRule{"meter-per-use", kMinMeters, isMeterPile, explainMeters};

}  // namespace gcdump
