// .NET processes as /proc shows them, whether or not they run under the recorder.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dumpfmt/model/target.hpp"

namespace gcdump {

struct DotnetProcess {
  std::uint32_t pid = 0;
  uid_t user = 0;
  gid_t group = 0;
  /// The entry assembly's name as far as the command line tells it: "Shop" for `dotnet Shop.dll`.
  std::string program;
  std::string runtimeVersion;  ///< Empty for an application that carries its own runtime.
  Libc libc = Libc::Glibc;
  std::int64_t startTimeMs = 0;
  std::uint64_t residentBytes = 0;
  /// What a core would hold of its memory, resident or not.
  std::uint64_t coreBytes = 0;

  // Paths as the process sees them. Put `root()` in front to use them here.
  std::string runtimeLibrary;
  std::string recorderLibrary;  ///< If it has loaded one. The file may be gone.
  std::string temporaryFolder;
  std::string diagnosticsSocket;  ///< Empty where diagnostics are turned off.

  /// Its runtime then writes only full cores.
  bool isSingleFile() const { return runtimeLibrary.empty(); }
  std::string root() const { return "/proc/" + std::to_string(pid) + "/root"; }
};

/// Nothing for a process that is gone, runs no .NET, or is not ours to inspect.
std::optional<DotnetProcess> findDotnetProcess(std::uint32_t pid);

/// In order of pid. Connects to none of them.
std::vector<DotnetProcess> listDotnetProcesses();

}  // namespace gcdump
