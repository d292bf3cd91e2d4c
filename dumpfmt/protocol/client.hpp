// Finding recorders and asking them for dumps.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dumpfmt/protocol/protocol.hpp"
#include "dumpfmt/protocol/settings.hpp"
#include "dumpfmt/protocol/socket_folder.hpp"

namespace gcdump {

class RecorderClient {
 public:
  /// Those that listen in the caller's socket folder, the ones in other containers included.
  static std::vector<RecorderClient> inOwnFolder();
  /// The one in a process that the caller can see, whatever its folder and container.
  static std::optional<RecorderClient> inProcess(std::uint32_t pid);

  /// As the caller sees it, or for a process that the caller cannot see, as that sees itself.
  std::uint32_t pid() const { return isInOtherContainer() ? name_.pid : localPid_; }
  bool isInOtherContainer() const { return localPid_ == 0; }
  /// Where the recorder does not answer, `refusal` says so.
  const RecorderStatus& status() const { return status_; }

  /// Has a dump written to an open file. Throws with the recorder's account of what failed.
  SnapshotResult takeSnapshot(const SnapshotRequest& request, int file) const;
  /// Replaces its triggers, and turns the samples of malloc on or off.
  RecorderStatus setTriggers(const RecorderSettings& settings) const;
  /// Waits for a snapshot that is under way. Throws for a recorder that is the process's collector.
  void detach() const;

 private:
  RecorderClient(std::string folder, SocketName name) : folder_(std::move(folder)), name_(std::move(name)) {}
  static std::optional<RecorderClient> greet(const SocketFolder& folder, const SocketName& name);

  Channel connect() const;
  RecorderStatus giveOrder(const Message& order) const;

  std::string folder_;
  SocketName name_;
  std::uint32_t localPid_ = 0;
  RecorderStatus status_;
};

/// Why a .NET process that was started with the recorder's variables has no socket. Empty for any other.
std::string whyNoRecorderAnswers(std::uint32_t pid);

}  // namespace gcdump
