// The folder in which recorders listen, each on a socket named gcdump-<pid>-<random>.sock. The random part
// keeps containers that share the folder apart, and keeps other users from taking the name first.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dumpfmt/protocol/channel.hpp"

namespace gcdump {

struct SocketName {
  std::string file;
  std::uint32_t pid = 0;
};

class SocketFolder {
 public:
  /// The path may be longer than a socket's address.
  explicit SocketFolder(std::string path);

  const std::string& path() const { return path_; }
  std::vector<SocketName> sockets() const;

  static SocketName newName(std::uint32_t pid, std::uint64_t random);
  /// Creates a socket that only the caller's user can open.
  Descriptor listen(const SocketName& name) const;
  void remove(const SocketName& name) const;

  /// Sets errno where it gives nothing.
  std::optional<Channel> connect(const SocketName& name) const;
  /// Removes the sockets of processes that were killed.
  void sweep() const;

 private:
  std::string path_;
  Descriptor folder_;
  int openError_ = 0;
};

}  // namespace gcdump
