// Which build of the runtime a process ran.
#pragma once

#include <string>
#include <string_view>

#include "dumpfmt/sources/image/process_image.hpp"

namespace gcdump {

inline constexpr std::string_view kRuntimeLibrary = "libcoreclr.so";

struct RuntimeBuild {
  /// Of libcoreclr.so, in hex. Empty on Windows, and where a tool has moved it out of the first page.
  std::string buildId;
  Bytes firstPage;      ///< Of that library, where the dump has it. It stands in for a missing build id.
  std::string version;  ///< "8.0.34", of letters, digits, dots and dashes only. May be empty.

  /// 0 where the version is not known.
  int major() const;
};

/// The version in ".../Microsoft.NETCore.App/8.0.34/libcoreclr.so"; empty for any other kind of path.
std::string versionInRuntimePath(std::string_view library);

/// "8.0.34" for a library whose file version starts with 8.0.3426.
std::string productVersion(std::uint64_t major, std::uint64_t minor, std::uint64_t build);

/// Throws an Error that names the way out for a build whose cores cannot be read.
void requireSupported(const RuntimeBuild& build);

[[noreturn]] void refuseMiniCore();

struct LoadedRuntime {
  RuntimeBuild build;
  /// The first mapping of the runtime's library, or of a single-file application, which has it linked in.
  FileMapping image;
  bool isSingleFile = false;
};

/// Throws an Error that names the cause and the way out, unless the core holds a heap that we can read.
LoadedRuntime identifyRuntime(const ProcessImage& core);

}  // namespace gcdump
