#pragma once

#include <memory>

#include "dumpfmt/clr/runtime.hpp"

namespace gcdump {

/// The symbol that libcoreclr.so exports for its descriptor.
inline constexpr const char* kContractDescriptorSymbol = "DotNetRuntimeContractDescriptor";

/// Reads a .NET 10 or later runtime through the description that it gives of its own structures. `memory`
/// must outlive the result, and hold the descriptor, its JSON text and its table of pointers, relocated.
/// Throws an Error that names what is missing, if the descriptor is not one that we can use.
std::unique_ptr<Runtime> openContractRuntime(const Memory& memory, Address descriptor);

}  // namespace gcdump
