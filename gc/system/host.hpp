// Manners for living in someone else's process.
#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <stop_token>
#include <string>
#include <thread>

namespace gcdump {

using Deadline = std::chrono::steady_clock::time_point;

inline Deadline deadlineIn(std::chrono::milliseconds time) {
  return std::chrono::steady_clock::now() + time;
}

inline bool hasPassed(Deadline deadline) {
  return std::chrono::steady_clock::now() >= deadline;
}

inline std::int64_t unixTimeMs() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

inline void relaxWhileSpinning() {
#ifdef __aarch64__
  asm volatile("yield");
#else
  __builtin_ia32_pause();
#endif
}

/// One line on the host's stderr, for what its user would otherwise never learn.
void warnHost(const std::string& text);

/// What to tell a user of an exception.
std::string causeOf(const std::exception& error);

/// Starts a thread that takes none of the host's signals and lets no exception out. Throws if it cannot.
std::thread startQuietThread(const char* name, std::function<void()> work);

/// Freed memory would otherwise stay with malloc, where the collector cannot use it.
void returnFreedMemory();

/// Returns false, and at once, if the wait is stopped.
bool sleepUnlessStopped(std::chrono::milliseconds time, const std::stop_token& stop);

}  // namespace gcdump
