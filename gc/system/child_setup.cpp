#include "gc/system/child_setup.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "dumpfmt/base/file.hpp"
#include "dumpfmt/control/procfs.hpp"

namespace gcdump {
namespace {

void makePrivate(std::uintptr_t start, std::uintptr_t end) {
  if (start == end) return;
  const std::size_t size = end - start;
  void* shared = reinterpret_cast<void*>(start);
  void* copy = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (copy == MAP_FAILED) throwSystemError("cannot copy the runtime's types");
  std::memcpy(copy, shared, size);
  if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, shared) == MAP_FAILED) {
    throwSystemError("cannot copy the runtime's types");
  }
}

}  // namespace

void becomeExpendable(pid_t host, Deadline deadline) {
  for (int number = 1; number < NSIG; ++number) {
    // A write that fails is to be reported, not died of.
    std::signal(number, number == SIGPIPE || number == SIGXFSZ ? SIG_IGN : SIG_DFL);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);

  prctl(PR_SET_NAME, kSnapshotChildName);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != host) _exit(EXIT_FAILURE);
  // The host enforces the deadline. This is for a host that is stopped.
  const auto left = std::chrono::ceil<std::chrono::seconds>(deadline - std::chrono::steady_clock::now());
  alarm(std::max<std::int64_t>(left.count(), 0) + 1);

  const Descriptor score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  constexpr std::string_view kFirstVictim = "1000";
  [[maybe_unused]] const ssize_t written = write(score.get(), kFirstVictim.data(), kFirstVictim.size());
}

std::vector<MemoryRange> copyRuntimeMappings() {
  std::vector<MemoryRange> executable;
  std::uintptr_t runStart = 0;
  std::uintptr_t runEnd = 0;
  for (const std::string& line : splitText(readKernelFile("/proc/self/maps"), '\n')) {
    // start-end rwxs offset device inode name
    const std::string_view permissions = std::string_view(line).substr(line.find(' ') + 1);
    if (line.find("doublemapper") == std::string::npos || permissions[0] != 'r') continue;
    const std::uintptr_t start = leadingNumber(line, 16);
    if (start != runEnd) {
      makePrivate(runStart, runEnd);
      runStart = start;
    }
    runEnd = leadingNumber(std::string_view(line).substr(line.find('-') + 1), 16);
    if (permissions[2] == 'x') {
      executable.push_back({Address{start}, {reinterpret_cast<const std::byte*>(start), runEnd - start}});
    }
  }
  makePrivate(runStart, runEnd);
  return executable;
}

void closeDescriptorsExcept(std::initializer_list<int> kept) {
  for (const std::string& name : namesIn("/proc/self/fd")) {
    const auto number = static_cast<int>(leadingNumber(name));
    if (std::ranges::find(kept, number) == kept.end()) close(number);
  }
}

void forbidCoreFile() {
  prctl(PR_SET_DUMPABLE, 0);
}

void growSlowly() {
  cpu_set_t core;
  CPU_ZERO(&core);
  CPU_SET(sched_getcpu(), &core);
  sched_setaffinity(0, sizeof core, &core);
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

}  // namespace gcdump
