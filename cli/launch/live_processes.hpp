// The .NET processes that `ps` lists and `collect` chooses among.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/framework/command.hpp"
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
  /// Empty if the recorder may be attached, as far as can be told without trying.
  std::string whyNotAttachable() const;
  /// Loads the recorder into it. It has no triggers yet. Throws an Error that gives the cause.
  void attach(std::chrono::seconds timeout);
};

/// In order of pid, with those of other containers that share the socket folder.
std::vector<LiveProcess> listLiveProcesses();

/// The options -p and -n.
class ProcessChoice {
 public:
  void declare(Usage& usage);
  /// Throws unless exactly one process fits.
  LiveProcess process() const;

 private:
  std::uint64_t pid_ = 0;
  std::string name_;
};

}  // namespace gcdump
