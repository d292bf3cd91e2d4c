#include "tests/fuzz/targets/targets.hpp"

#include <stdexcept>

#include "dumpfmt/format/consistency.hpp"

namespace gcdump {

void requireConsistent(const Snapshot& snapshot) {
  if (const auto problem = findInconsistency(snapshot)) throw std::logic_error(*problem);
}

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
      {"packed", fuzzPacked, packedSeeds},
      {"elf-core", fuzzProcessImage, elfCoreSeeds},
      {"minidump", fuzzProcessImage, minidumpSeeds},
      {"module", fuzzModule, moduleSeeds},
      {"runtime", fuzzRuntime, runtimeSeeds},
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
