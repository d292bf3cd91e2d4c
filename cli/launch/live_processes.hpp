// The .NET processes that `ps` lists and `collect` chooses among.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dumpfmt/protocol/client.hpp"
#include "dumpfmt/sources/live/dotnet_process.hpp"

namespace gcdump {

/// At least one of the two is there.
struct LiveProcess {
  std::optional<DotnetProcess> local;
  std::optional<RecorderClient> recorder;

  std::uint32_t pid() const { return local ? local->pid : recorder->pid(); }
  std::string program() const;
  std::string runtimeVersion() const;
  /// Empty if it is recorded.
  std::string whyUnrecorded() const;
};

/// In order of pid, with those of other containers that share the socket folder.
std::vector<LiveProcess> listLiveProcesses();

/// Both throw unless exactly one process fits.
LiveProcess liveProcessWithPid(std::uint32_t pid);
LiveProcess liveProcessNamed(const std::string& name);

}  // namespace gcdump
