#pragma once

#include <vector>

#include "dumpfmt/clr/memory.hpp"

namespace gcdump {

/// Candidates for the generic types that a module holds, such as Cache<int>, which the DAC cannot list. Some
/// may be other things than MethodTables.
std::vector<Address> findInstantiations(const Memory& memory, Address module);

}  // namespace gcdump
