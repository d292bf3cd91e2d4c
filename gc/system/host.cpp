#include "gc/system/host.hpp"

#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <new>

#include "dumpfmt/base/error.hpp"

namespace gcdump {
namespace {

/// A new thread inherits the mask, so it has no moment without it.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }

 private:
  sigset_t saved_{};
};

}  // namespace

void warnHost(const std::string& text) {
  const std::string line = "gcdump: " + text + "\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
}

std::string causeOf(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
}

std::thread startQuietThread(const char* name, std::function<void()> work) {
  const SignalsBlocked blocked;
  try {
    return std::thread([name, work = std::move(work)] {
      pthread_setname_np(pthread_self(), name);
      try {
        work();
      } catch (const std::exception&) {
        // Work reports its own failures. This one arose in doing so, and must not end the host.
      }
    });
  } catch (const std::system_error& error) {
    throwSystemError("cannot start a thread", error.code().value());
  }
}

void returnFreedMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

bool sleepUnlessStopped(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, stop, time, [&] { return stop.stop_requested(); });
}

}  // namespace gcdump
