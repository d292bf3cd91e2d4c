// The compressed map from native to IL offsets that the runtime keeps for each compiled method.
#pragma once

#include <optional>

#include "dumpfmt/clr/memory.hpp"

namespace gcdump {

/// .NET 10 packed the entries into bits. 11 changed the header, and widened each entry's flags.
enum class DebugInfoFormat : std::uint8_t { Net8, Net10, Net11 };

struct DebugInfo {
  Address address{};
  DebugInfoFormat format = DebugInfoFormat::Net11;
  bool isJitted = false;
};

/// The IL offset of the statement that an offset into the native code belongs to.
std::optional<std::uint32_t> findIlOffset(const Memory& memory, const DebugInfo& info,
                                          std::uint64_t nativeOffset);

/// The map of a ReadyToRun image's runtime function, or null.
Address findReadyToRunDebugInfo(const Memory& memory, Address image, Address header, std::uint32_t function);

}  // namespace gcdump
