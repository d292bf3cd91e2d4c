// Manners for living in someone else's process.
#pragma once

#include <chrono>
#include <exception>
#include <functional>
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

/// One line on the host's stderr, for what its user would otherwise never learn.
void warnHost(const std::string& text);

/// What to tell a user of an exception.
std::string causeOf(const std::exception& error);

/// Starts a thread that takes none of the host's signals and lets no exception out. Throws if it cannot.
std::thread startQuietThread(const char* name, std::function<void()> work);

}  // namespace gcdump
