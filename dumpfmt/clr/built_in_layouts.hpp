// What a contract descriptor would say, for the runtimes that have none and the dumps that leave it out.
#pragma once

#include "dumpfmt/clr/contract_descriptor.hpp"
#include "dumpfmt/model/target.hpp"

namespace gcdump {

/// The offsets and constants that we use, without the addresses of variables. They hold for every patch
/// release that we know, and layout_check.hpp tells whether they fit a dump. `major` is from
/// kOldestReadableMajor to kNewestBuiltInMajor.
ContractDescriptor builtInLayout(int major, Target target);

}  // namespace gcdump
