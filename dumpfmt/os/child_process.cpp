#include "dumpfmt/os/child_process.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "dumpfmt/os/inheritance.hpp"

namespace gcdump {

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
    dropSignalHandlers();
    closeFilesExcept({childEnd.get(), kept});
    // Whatever the work prints must not land in a file that it opens later.
    int nowhere = 0;
    while (nowhere >= 0 && nowhere < STDERR_FILENO) nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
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
