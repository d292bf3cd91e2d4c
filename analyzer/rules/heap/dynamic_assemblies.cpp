// Assemblies that are emitted or loaded again and again, and can never be unloaded.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// Serializers and proxy generators emit one for each type while a program warms up.
constexpr std::int64_t kMinAddedAssemblies = 20;
constexpr std::uint64_t kMinStandingAssemblies = 500;

void checkAssemblies(Inquiry& inquiry) {
  const Snapshot& snapshot = inquiry.snapshot;
  const Readings surplus =
      inquiry.read([](const Summary& summary) { return summary.gauges.surplusModules; }, Fact::Methods);
  if (surplus.isSeries() ? !surplus.rises(kMinAddedAssemblies) : surplus.last() < kMinStandingAssemblies)
    return;

  std::map<std::string, std::uint64_t> names;
  for (const ModuleId module : findSurplusModules(snapshot)) ++names[snapshot.modules[module].assembly];
  const std::string name = commonest(names);
  const bool isOneName = !name.empty() && names[name] * 2 > surplus.last();
  Finding finding{.rule = "dynamic-assemblies",
                  .holder = isOneName ? "assemblies named " + name : "emitted assemblies",
                  .type = "System.Reflection.Assembly",
                  .count = surplus.last()};
  if (surplus.isSeries()) surplus.showGrowth(finding);
  const auto symptoms = inquiry.takePiles([&](const Growth& pile) {
    const std::string& type = inquiry.typeNameOf(pile.piles.front());
    return !inquiry.isHeldByUser(pile.piles.front()) &&
           (type.starts_with("System.Reflection.") || type == "System.RuntimeType");
  });
  for (const Growth& symptom : symptoms) {
    finding.bytes += symptom.finding.bytes;
    finding.bytesGrowth += symptom.finding.bytesGrowth;
  }
  finding.evidence = {fmt::format(
      "{} were emitted or loaded again, and stay for good. Their code and metadata are native memory.",
      countedVictims(finding))};
  finding.advice = name == "Microsoft.GeneratedCode" ? "Keep and reuse each XmlSerializer: all but its two "
                                                       "simplest constructors emit an assembly on every call."
                                                     : "Reuse what was generated or loaded, or put it in a "
                                                       "collectible AssemblyLoadContext and unload that.";
  inquiry.findings.push_back(std::move(finding));
}

}  // namespace

const HeapRule kDynamicAssembliesRule{{"dynamic-assemblies"}, {Fact::Methods}, checkAssemblies};

}  // namespace gcdump
