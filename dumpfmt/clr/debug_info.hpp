// The compressed map from native to IL offsets that the runtime keeps for each compiled method.
#pragma once

#include <optional>

#include "dumpfmt/clr/memory.hpp"

namespace gcdump {

struct DebugInfo {
  Address address{};
  bool isNet10 = false;  ///< Later runtimes changed the header, and widened each entry's flags.
  bool isJitted = false;
};

/// The IL offset of the statement that an offset into the native code belongs to.
std::optional<std::uint32_t> findIlOffset(const Memory& memory, const DebugInfo& info,
                                          std::uint64_t nativeOffset);

/// The map of a ReadyToRun image's runtime function, or null.
Address findReadyToRunDebugInfo(const Memory& memory, Address image, Address header, std::uint32_t function);

}  // namespace gcdump
