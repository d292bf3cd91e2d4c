// Which runtimes the engines can serve.
#pragma once

#include <string>

#include "dumpfmt/base/error.hpp"
#include "gc/interface/types.hpp"

namespace gcdump::engines {

inline constexpr gcapi::VersionInfo kInterfaceVersion{5, 5, 0, "gcdump"};
/// The version of the runtime's own side in .NET 10.
inline constexpr std::uint32_t kRuntimeSideVersion = 4;

/// Throws Error unless the runtime is one that the engines were written for. A later runtime may keep the
/// version of its own side and still call slots that the engines lack, so both versions count.
inline void requireKnownRuntime(const gcapi::VersionInfo& runtimeSide, const CollectorVariables& expected) {
  if (runtimeSide.majorVersion == kRuntimeSideVersion &&
      expected.majorVersion == kInterfaceVersion.majorVersion &&
      expected.minorVersion == kInterfaceVersion.minorVersion) {
    return;
  }
  throw Error(
      "the zero and generational engines need .NET 10 (GC interface 5.5, runtime side 4), and this runtime "
      "has " +
      std::to_string(expected.majorVersion) + "." + std::to_string(expected.minorVersion) + " and " +
      std::to_string(runtimeSide.majorVersion) + "; use --engine stock");
}

}  // namespace gcdump::engines
