// A fork that the rest of the process does not notice.
#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>

namespace gcdump {

/// A child of fork() sends SIGCHLD when it ends, and turns up in its parent's wait(). A child of clone() need
/// do neither, but only fork() leaves it a heap that malloc can use. So the fork is made by a keeper: a
/// process from clone() that shares all of our memory, and then only waits for the child.
///
/// The calling thread must have its signals blocked, and outlive this object. Keeper and child die with it.
class QuietFork {
 public:
  /// The child runs `work`, and exits. Throws if the fork fails.
  explicit QuietFork(const std::function<void()>& work);
  QuietFork(const QuietFork&) = delete;
  QuietFork& operator=(const QuietFork&) = delete;
  ~QuietFork();

  /// Only for a child that is known to be alive, since its pid is free for reuse as soon as it has ended.
  void kill() const;
  /// Waits for the child to end, and returns its status as waitpid gives it.
  int reap();

  /// Call it early: it puts pthread_atfork handlers that are registered later outside the keeper's part. A
  /// thread that an earlier one starts would be the keeper's. Without this call, forks are plain ones.
  static void prepare();

  struct Relay;

 private:
  std::unique_ptr<Relay> relay_;
  pid_t child_ = 0;
};

}  // namespace gcdump
