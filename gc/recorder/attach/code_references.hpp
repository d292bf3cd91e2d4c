#pragma once

#include <vector>

#include "dumpfmt/clr/memory.hpp"
#include "dumpfmt/model/target.hpp"

namespace gcdump {

/// The addresses that the first instructions of a small function name, and those of the functions that it
/// passes on to. It does not run the code, and may list a few that are none.
std::vector<Address> addressesUsedBy(const Memory& library, Address function, Cpu cpu);

}  // namespace gcdump
