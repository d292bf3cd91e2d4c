#include "gc/recorder/snapshot/forked_child.hpp"

#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "dumpfmt/protocol/protocol.hpp"
#include "gc/system/host.hpp"

namespace gcdump {
namespace {

void runAsChild(const Channel& parent, const std::function<void(const Channel&)>& work) noexcept {
  try {
    work(parent);
  } catch (const std::exception& error) {
    parent.send(failureMessage(causeOf(error)));
  }
}

/// Takes the child's end of the line, so that it is closed here once the child has its own.
QuietFork forkWith(Channel childEnd, const std::function<void(const Channel&)>& work) {
  return QuietFork([&] { runAsChild(childEnd, work); });
}

}  // namespace

ForkedChild::ForkedChild(std::pair<Channel, Channel> line, const std::function<void(const Channel&)>& work)
    : line_(std::move(line.first)), process_(forkWith(std::move(line.second), work)) {}

ForkedChild::~ForkedChild() {
  if (!line_.hasPeerGone()) process_.kill();
}

std::optional<Message> ForkedChild::receive(std::chrono::milliseconds limit) {
  if (!line_.waitUpTo(limit)) return std::nullopt;
  if (auto message = line_.receive()) return message;
  const int status = process_.reap();
  if (!WIFSIGNALED(status)) throw Error("the snapshot's process ended unexpectedly");
  const int number = WTERMSIG(status);
  throw Error("the snapshot's process was ended by signal " + std::to_string(number) + " (" +
              strsignal(number) + ")" + (number == SIGKILL ? ", which may mean that memory ran out" : ""));
}

}  // namespace gcdump
