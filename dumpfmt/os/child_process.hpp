#pragma once

#include <sys/types.h>

#include <functional>

#include "dumpfmt/base/file.hpp"

namespace gcdump {

/// A fork of this process that shares nothing with it but a socket. It has default signal handling, and its
/// standard streams lead nowhere.
class ChildProcess {
 public:
  /// The child exits when `work` returns, which must be soon after the socket is closed. `kept` is one more
  /// descriptor to leave open for it.
  explicit ChildProcess(const std::function<void(int socket)>& work, int kept = -1);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { finish(); }

  int socket() const { return socket_.get(); }
  /// Closes the socket, waits for the child and returns its wait status.
  int finish();

 private:
  pid_t pid_ = -1;
  Descriptor socket_;
};

}  // namespace gcdump
