#include "dumpfmt/os/inheritance.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "dumpfmt/os/procfs.hpp"

namespace gcdump {
namespace {

/// The system call's number on every processor. Old headers lack it.
constexpr long kCloseRange = 436;

/// Returns false on a kernel before 5.9, or where a sandbox refuses the call.
bool closeRangesAround(std::initializer_list<int> kept) {
  for (unsigned first = 0;;) {
    unsigned next = ~0U;
    for (const unsigned number : kept) next = number >= first ? std::min(next, number) : next;
    if (next > first && syscall(kCloseRange, first, next - 1, 0) != 0) return false;
    if (next == ~0U) return true;
    first = next + 1;
  }
}

}  // namespace

void dropSignalHandlers() {
  for (int number = 1; number < NSIG; ++number) static_cast<void>(std::signal(number, SIG_DFL));
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

void closeFilesExcept(std::initializer_list<int> kept) {
  if (closeRangesAround(kept)) return;
  for (const std::string& name : namesIn("/proc/self/fd")) {
    const auto number = static_cast<int>(leadingNumber(name));
    if (std::ranges::find(kept, number) == kept.end()) close(number);
  }
}

}  // namespace gcdump
