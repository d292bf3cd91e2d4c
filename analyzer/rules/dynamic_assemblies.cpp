// Assemblies that are emitted or loaded again and again, and can never be unloaded.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// Serializers and proxy generators emit one for each type while a program warms up. Few load any from bytes.
constexpr std::uint64_t kSwingOfEmitted = 20;
constexpr std::uint64_t kSwingOfLoaded = 5;
constexpr std::uint64_t kMinStandingAssemblies = 500;

void checkAssemblies(Inquiry& inquiry) {
  const Snapshot& snapshot = inquiry.snapshot;
  HolderHistory surplus =
      inquiry.read([](const Summary& summary) { return summary.gauges.surplusModules; }, Fact::Methods);
  if (surplus.last().count == 0) return;
  std::map<std::string, std::uint64_t> names;
  std::uint64_t loaded = 0;
  for (const ModuleId module : findSurplusModules(snapshot)) {
    ++names[snapshot.modules[module].assembly];
    loaded += snapshot.modules[module].isDynamic ? 0 : 1;
  }
  const bool areLoaded = loaded * 2 > surplus.last().count;
  const std::string name =
      areLoaded && names[commonest(names)] == 1 ? names.rbegin()->first : commonest(names);
  const bool isOneName = !name.empty() && names[name] * 2 > surplus.last().count;
  Finding finding{.rule = "dynamic-assemblies",
                  .holder = isOneName ? "assemblies named " + name : "emitted assemblies",
                  .type = "System.Reflection.Assembly",
                  .count = surplus.last().count};
  const std::uint64_t swing = areLoaded ? kSwingOfLoaded : kSwingOfEmitted;
  // The ages are those of all assemblies, and ordinary ones go on being loaded for a while.
  if (finding.count >= swing)
    surplus.cohorts = inquiry.cohortsOfNewest("System.Reflection.RuntimeAssembly", finding.count);
  if (!judgeFigure(surplus, swing, finding) && (surplus.isSeries() || finding.count < kMinStandingAssemblies))
    return;
  // Each assembly leaves traces in the caches of whatever made it.
  const auto isTrace = [&](const Suspect& suspect) {
    return !inquiry.isHeldByProgram(suspect.member()) &&
           (!suspect.isPrograms || inquiry.typeNameOf(suspect.member()).starts_with("System.Reflection."));
  };
  for (const Suspect& symptom : inquiry.takeSymptoms(finding, isTrace))
    finding.bytes += symptom.finding.bytes;
  Description description;
  description.addWord(Aspect::Is, "assemblies");
  description.addWord(Aspect::Name, name);
  const Pattern pattern = findPattern(description, inquiry.options.patterns);
  inquiry.addCost(finding, {Area::Code, Area::LoaderHeaps, Area::MallocInUse});
  finding.origins =
      callersOf(inquiry.heap, {"System.Reflection.Emit.*Builder", "System.Runtime.Loader.AssemblyLoadContext",
                               "System.Reflection.Assembly"});
  finding.says = pattern.says;
  finding.advice = pattern.advice;
  inquiry.findings.push_back(std::move(finding));
}

}  // namespace

const Rule kDynamicAssembliesRule{{"dynamic-assemblies"}, {Fact::Methods}, checkAssemblies};

}  // namespace gcdump
