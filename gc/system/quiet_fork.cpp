#include "gc/system/quiet_fork.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>

#include "dumpfmt/base/error.hpp"
#include "dumpfmt/base/interruption.hpp"
#include "dumpfmt/os/procfs.hpp"
#include "gc/system/child_setup.hpp"

namespace gcdump {

/// One call of fork() is run in three legs. The calling thread runs the handlers of the program's libraries
/// before and after, since those may stop and start threads. The keeper runs the leg between them, on that
/// thread's stack and with its thread-local storage, while the thread waits on a spare stack.
struct QuietFork::Relay {
  using Stack = std::array<std::byte, 64 << 10>;

  ucontext_t inFork{};
  ucontext_t waiting{};
  ucontext_t keeping{};
  /// A futex, which the kernel clears too if the keeper exits.
  std::atomic<pid_t> isKeepersTurn = 1;
  pid_t host = getpid();
  pid_t keeper = 0;  ///< Stays 0 where none can be started. The fork is then a plain one.
  int childStatus = 0;
  alignas(16) Stack waitingStack;
  alignas(16) Stack keepingStack;
};

namespace {

/// Set only while this thread is in a quiet fork, so that the program's own forks pass the handlers.
thread_local QuietFork::Relay* relayOfThread = nullptr;

void dieWith(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(EXIT_FAILURE);
}

#ifdef __GLIBC__

int keep(void* state) {
  auto& relay = *static_cast<QuietFork::Relay*>(state);
  relay.keeper = getpid();
  prctl(PR_SET_NAME, kSnapshotKeeperName);
  dieWith(relay.host);
  // Were it ignored, the child's status would be thrown away.
  std::signal(SIGCHLD, SIG_DFL);
  swapcontext(&relay.keeping, &relay.inFork);

  releaseFilesExcept({});
  siginfo_t ignored{};
  if (waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) != 0) return EXIT_FAILURE;
  // From here on the thread uses its storage again, errno included, so only calls that cannot fail are left.
  relay.isKeepersTurn = 0;
  syscall(SYS_futex, &relay.isKeepersTurn, FUTEX_WAKE, 1);
  syscall(SYS_wait4, -1, &relay.childStatus, 0, nullptr);
  return EXIT_SUCCESS;
}

void startKeeperAndWait() {
  QuietFork::Relay& relay = *relayOfThread;
  // The flags name no signal to be sent at its exit.
  if (clone(keep, relay.keepingStack.data() + relay.keepingStack.size(), CLONE_VM | CLONE_CHILD_CLEARTID,
            &relay, nullptr, nullptr, &relay.isKeepersTurn) < 0) {
    return;
  }
  while (relay.isKeepersTurn != 0) syscall(SYS_futex, &relay.isKeepersTurn, FUTEX_WAIT, 1, nullptr);
}

void passToKeeper() {
  QuietFork::Relay* relay = relayOfThread;
  if (relay == nullptr) return;
  getcontext(&relay->waiting);
  relay->waiting.uc_stack = {.ss_sp = relay->waitingStack.data(), .ss_size = relay->waitingStack.size()};
  relay->waiting.uc_link = &relay->inFork;
  makecontext(&relay->waiting, startKeeperAndWait, 0);
  swapcontext(&relay->inFork, &relay->waiting);
}

void passBackToThread() {
  QuietFork::Relay* relay = relayOfThread;
  if (relay == nullptr || relay->keeper == 0) return;
  const int causeOfFailure = errno;
  swapcontext(&relay->inFork, &relay->keeping);
  errno = causeOfFailure;
}

#endif

}  // namespace

void QuietFork::prepare() {
  // musl has no contexts to switch between.
#ifdef __GLIBC__
  // Handlers run in the order of their registration after a fork, and in reverse before it.
  [[maybe_unused]] static const int kOnce = pthread_atfork(passToKeeper, passBackToThread, nullptr);
#endif
}

QuietFork::QuietFork(const std::function<void()>& work) : relay_(std::make_unique_for_overwrite<Relay>()) {
  relayOfThread = relay_.get();
  const pid_t child = fork();
  relayOfThread = nullptr;
  if (child == 0) {
    prctl(PR_SET_NAME, kSnapshotChildName);
    dieWith(relay_->keeper != 0 ? relay_->keeper : relay_->host);
    work();
    // It must never return into the host's code, nor run the host's exit handlers.
    _exit(EXIT_SUCCESS);
  }
  const int causeOfFailure = errno;
  child_ = child;
  if (child > 0) return;
  reap();
  throwSystemError("cannot fork a process for the snapshot", causeOfFailure);
}

QuietFork::~QuietFork() {
  reap();
}

void QuietFork::kill() const {
  if (child_ > 0) ::kill(child_, SIGKILL);
}

int QuietFork::reap() {
  const pid_t ours = relay_->keeper != 0 ? relay_->keeper : child_;
  int status = 0;
  if (ours > 0) uninterrupted([&] { return waitpid(ours, &status, __WALL); });
  // A keeper that was killed took the child along.
  if (relay_->keeper != 0 && !WIFSIGNALED(status)) status = relay_->childStatus;
  relay_->keeper = child_ = 0;
  return status;
}

}  // namespace gcdump
