#include "dumpfmt/sources/dac/dac_process.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "dumpfmt/os/procfs.hpp"
#include "dumpfmt/sources/socket_io.hpp"

namespace gcdump {
namespace {

/// A child that waits instead of computing may be reading a slow disk, so it gets this much longer.
constexpr int kWaitingFactor = 12;
constexpr std::uint64_t kMaxChildGrowth = std::uint64_t{2} << 30;

struct MessageHeader {
  /// In a question: the function that answers it. In an answer: whether it is an Error's text.
  std::uintptr_t meaning = 0;
  std::uint64_t size = 0;
};

bool sendMessage(int socket, std::uintptr_t meaning, Bytes content) {
  const MessageHeader header{meaning, content.size()};
  std::string message(asText(std::as_bytes(std::span(&header, 1))));
  return sendAll(socket, asBytes(message.append(asText(content))));
}

bool receiveMessage(int socket, std::uintptr_t& meaning, std::string& content) {
  MessageHeader header;
  if (!receiveAll(socket, std::as_writable_bytes(std::span(&header, 1))) || header.size > kMaxChildGrowth)
    return false;
  meaning = header.meaning;
  content.resize(header.size);
  return receiveAll(socket, std::as_writable_bytes(std::span(content)));
}

void setTimer(int kind, std::chrono::milliseconds time) {
  const itimerval timer{.it_value = {.tv_sec = time.count() / 1000, .tv_usec = time.count() % 1000 * 1000}};
  setitimer(kind, &timer, nullptr);
}

/// Either timer's signal ends the process. Zero turns them off.
void setDeadline(std::chrono::milliseconds limit) {
  setTimer(ITIMER_PROF, limit);
  setTimer(ITIMER_REAL, limit * kWaitingFactor);
}

void limitResources() {
  const rlimit noCore{};
  setrlimit(RLIMIT_CORE, &noCore);
  if (const std::uint64_t pages = leadingNumber(readKernelFile("/proc/self/statm"))) {
    const rlim_t size = pages * getpagesize() + kMaxChildGrowth;
    const rlimit memory{size, size};
    setrlimit(RLIMIT_AS, &memory);
  }
}

}  // namespace

void DacProcess::serve(int socket) const {
  limitResources();
  std::optional<Dac> dac;
  std::uintptr_t answerer = 0;
  for (std::string captures; receiveMessage(socket, answerer, captures);) {
    std::string answer;
    bool hasFailed = false;
    setDeadline(limit_);
    try {
      if (!dac) dac.emplace(target_);
      answer = std::bit_cast<Answerer>(answerer)(*dac, asBytes(captures));
    } catch (const Error& error) {
      answer = error.what();
      hasFailed = true;
    }
    setDeadline({});
    sendMessage(socket, hasFailed ? 1 : 0, asBytes(answer));
  }
}

std::string DacProcess::exchange(Answerer answerer, Bytes captures) {
  if (!child_) child_.emplace([this](int socket) { serve(socket); });
  std::uintptr_t hasFailed = 0;
  std::string answer;
  if (sendMessage(child_->socket(), std::bit_cast<std::uintptr_t>(answerer), captures) &&
      receiveMessage(child_->socket(), hasFailed, answer)) {
    if (hasFailed != 0) throw Error(answer);
    return answer;
  }
  const int status = child_->finish();
  child_.reset();
  const bool isLate = WIFSIGNALED(status) && (WTERMSIG(status) == SIGPROF || WTERMSIG(status) == SIGALRM);
  throw Error(fmt::format("the runtime's debugging library {}", isLate ? "hung" : "crashed"));
}

}  // namespace gcdump
