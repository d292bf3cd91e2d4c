// Messages over a Unix socket of type SOCK_SEQPACKET. One packet is one message: entries of the form
// `key=value`, each ended by a zero byte, and at most one open file.
#pragma once

#include <sys/socket.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "dumpfmt/base/file.hpp"

namespace gcdump {

using Message = std::map<std::string, std::string>;

class Channel {
 public:
  static constexpr std::size_t kMaxMessageBytes = 16384;

  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}
  static std::pair<Channel, Channel> pair();

  /// Never blocks and raises no SIGPIPE. Returns whether the peer was there to take the message.
  bool send(const Message& message, int file = -1) const;
  /// Whether a message, or the peer's departure, came in time.
  bool waitUpTo(std::chrono::milliseconds limit) const;
  /// Blocks. Nothing once the peer has gone.
  std::optional<Message> receive(Descriptor* file = nullptr) const;

  bool hasPeerGone() const;
  /// As the kernel vouches for it. The pid is 0 for a process outside the caller's container.
  ucred peer() const;
  int descriptor() const { return socket_.get(); }

 private:
  Descriptor socket_;
};

}  // namespace gcdump
