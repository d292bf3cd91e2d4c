#include "tests/fuzz/targets/targets.hpp"

namespace gcdump {

bool FuzzTarget::accepts(Bytes input) const {
  try {
    run(input);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::span<const FuzzTarget> fuzzTargets() {
  static constexpr auto kTargets = std::to_array<FuzzTarget>({
      {"dump", fuzzDump, dumpSeeds},
      {"dump-sections", fuzzDumpSections, dumpSeeds},
      {"gcdump", fuzzGcDump, gcDumpSeeds},
      {"assembly", fuzzAssembly, metadataSeeds},
      {"pdb", fuzzPdb, metadataSeeds},
      {"il", fuzzIl, ilSeeds},
      {"heap", fuzzHeap, heapSeeds},
      {"runtime", fuzzRuntime, [] { return std::vector<std::string>{}; }},
  });
  return kTargets;
}

const FuzzTarget& fuzzTargetNamed(std::string_view name) {
  for (const FuzzTarget& target : fuzzTargets()) {
    if (target.name == name) return target;
  }
  throw Error("there is no fuzz target '" + std::string(name) + "'");
}

}  // namespace gcdump
