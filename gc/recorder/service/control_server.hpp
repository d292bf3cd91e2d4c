// The recorder's end of its socket.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

#include "dumpfmt/protocol/protocol.hpp"
#include "dumpfmt/protocol/socket_folder.hpp"

namespace gcdump {

class ControlServer {
 public:
  struct Handlers {
    std::function<RecorderStatus()> status;
    std::function<SnapshotResult(const SnapshotRequest&, int file, const Channel& client)> takeSnapshot;
    std::function<void(const Message& order, const Channel& client)> obey;
  };

  /// Creates the socket and serves it on threads of its own, so the server must live as long as the process.
  ControlServer(const std::string& folder, SocketName name, Handlers handlers);

  const std::string& socketPath() const { return path_; }
  void removeSocket() const;
  /// Removes the socket, and ends the thread that listens. Clients that are connected are still served.
  void stop();

 private:
  void acceptUntilStopped();
  void admit(const std::shared_ptr<Channel>& client);
  void serve(const Channel& client) const;

  mutable std::mutex folderMutex_;
  SocketFolder folder_;
  SocketName name_;
  std::string path_ = folder_.path() + "/" + name_.file;
  Handlers handlers_;
  Descriptor listener_;
  std::thread listening_;
  std::atomic<int> clients_ = 0;
};

}  // namespace gcdump
