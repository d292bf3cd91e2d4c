#include "gc/snapshot/forked_child.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "dumpfmt/control/protocol.hpp"
#include "gc/system/host.hpp"

namespace gcdump {
namespace {

/// It must never return into the host's code, nor run the host's exit handlers.
[[noreturn]] void runAsChild(const Channel& parent,
                             const std::function<void(const Channel&)>& work) noexcept {
  try {
    work(parent);
  } catch (const std::exception& error) {
    parent.send(failureMessage(causeOf(error)));
  }
  _exit(EXIT_SUCCESS);
}

}  // namespace

ForkedChild::ForkedChild(std::pair<Channel, Channel> line, const std::function<void(const Channel&)>& work)
    : line_(std::move(line.first)) {
  const Channel childEnd = std::move(line.second);
  pid_ = fork();
  if (pid_ < 0) throwSystemError("cannot fork a process for the snapshot");
  if (pid_ == 0) runAsChild(childEnd, work);
}

ForkedChild::~ForkedChild() {
  if (pid_ == 0) return;
  // Once the child has gone, the host may have reaped it, and its pid may be another's.
  if (!line_.hasPeerGone()) kill(pid_, SIGKILL);
  reap();
}

std::optional<Message> ForkedChild::receive(std::chrono::milliseconds limit) {
  if (!line_.waitUpTo(limit)) return std::nullopt;
  if (auto message = line_.receive()) return message;
  const int status = reap();
  if (!WIFSIGNALED(status)) throw Error("the snapshot's process ended unexpectedly");
  const int number = WTERMSIG(status);
  throw Error("the snapshot's process was ended by signal " + std::to_string(number) + " (" +
              strsignal(number) + ")" + (number == SIGKILL ? ", which may mean that memory ran out" : ""));
}

int ForkedChild::reap() {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
  pid_ = 0;
  return status;
}

}  // namespace gcdump
