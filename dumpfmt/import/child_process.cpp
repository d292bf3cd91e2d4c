#include "dumpfmt/import/child_process.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace gcdump {
namespace {

void resetSignals() {
  for (int number = 1; number < NSIG; ++number) static_cast<void>(std::signal(number, SIG_DFL));
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

void closeAllBut(int one, int other) {
  const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
  const int last = std::max({one, other, STDERR_FILENO});
  for (int number = 0; number <= STDERR_FILENO; ++number) {
    if (number != one && number != other) dup2(nowhere, number);
  }
  for (int number = STDERR_FILENO + 1; number < last; ++number) {
    if (number != one && number != other) close(number);
  }
  closefrom(last + 1);
}

}  // namespace

ChildProcess::ChildProcess(const std::function<void(int socket)>& work, int kept) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throwSystemError("cannot create a socket");
  socket_ = Descriptor(ends[0]);
  const Descriptor childEnd(ends[1]);
  pid_ = fork();
  if (pid_ < 0) throwSystemError("cannot start a helper process");
  if (pid_ > 0) return;
  try {
    resetSignals();
    closeAllBut(childEnd.get(), kept);
    work(childEnd.get());
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

int ChildProcess::finish() {
  // Unlike close(), this also ends the stream if another thread's fork still holds a copy of the socket.
  shutdown(socket_.get(), SHUT_RDWR);
  int status = 0;
  while (pid_ > 0 && waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = -1;
  return status;
}

}  // namespace gcdump
