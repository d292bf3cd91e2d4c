#pragma once

#include <functional>
#include <optional>

#include "dumpfmt/protocol/channel.hpp"
#include "gc/system/quiet_fork.hpp"

namespace gcdump {

/// A forked copy of this process and the line to it. The child does not outlive this object.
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
  Channel line_;
  QuietFork process_;
};

}  // namespace gcdump
