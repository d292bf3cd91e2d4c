// Finds out how the runtime in a dump has laid out its structures, without symbols and without its files.
#pragma once

#include "dumpfmt/clr/contract_descriptor.hpp"
#include "dumpfmt/model/target.hpp"

namespace gcdump {

struct RuntimeInMemory {
  Address base{};       ///< Of its library, or of a single-file application.
  Address collector{};  ///< From `findCollector`.
  int major = 0;        ///< 0 where it is not known.
  Target target;
  std::uint64_t pageSize = 4096;
};

/// The address of the CollectorVariables of the runtime at `base`. Throws an Error if they are not there.
Address findCollector(const Memory& memory, Address base);

/// The runtime's own descriptor if `memory` holds it, else a built-in layout that fits. Throws an Error that
/// says what does not fit.
ContractDescriptor findRuntimeLayout(const Memory& memory, const RuntimeInMemory& runtime);

}  // namespace gcdump
