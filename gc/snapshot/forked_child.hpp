#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "dumpfmt/control/channel.hpp"

namespace gcdump {

/// A forked copy of this process and the line to it. The child does not outlive this object. It reports over
/// the line, since a host that ignores SIGCHLD, or reaps every child, takes its exit status away.
class ForkedChild {
 public:
  /// Throws if the fork fails. The child runs `work`, sends what that throws as a failure, and exits.
  ForkedChild(std::pair<Channel, Channel> line, const std::function<void(const Channel& parent)>& work);
  ForkedChild(const ForkedChild&) = delete;
  ForkedChild& operator=(const ForkedChild&) = delete;
  ~ForkedChild();

  void send(const Message& message) const { line_.send(message); }
  /// Nothing if the time passes first. Throws if the child has died.
  std::optional<Message> receive(std::chrono::milliseconds limit);

 private:
  int reap();

  Channel line_;
  pid_t pid_ = 0;
};

}  // namespace gcdump
