#pragma once

#include <memory>

#include "dumpfmt/clr/contract_descriptor.hpp"
#include "dumpfmt/clr/runtime.hpp"

namespace gcdump {

/// The symbol that libcoreclr.so exports for its descriptor.
inline constexpr const char* kContractDescriptorSymbol = "DotNetRuntimeContractDescriptor";

/// Reads a runtime through a description of its structures. `memory` must outlive the result. Throws an Error
/// that names what is missing, if the descriptor is not one that we can use.
std::unique_ptr<Runtime> openContractRuntime(const Memory& memory, ContractDescriptor descriptor);

}  // namespace gcdump
