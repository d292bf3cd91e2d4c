#include "gc/system/child_setup.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "dumpfmt/base/file.hpp"
#include "dumpfmt/os/inheritance.hpp"

namespace gcdump {
namespace {

void* startOf(const MemoryRange& range) {
  return const_cast<std::byte*>(range.bytes.data());
}

const Memory* listedMemory = nullptr;

/// Returning repeats the read.
void onFault(int number, siginfo_t* fault, void* /*context*/) {
  const int savedError = errno;
  const auto address = reinterpret_cast<std::uintptr_t>(fault->si_addr);
  const std::size_t page = getpagesize();
  const auto mapZeros = [&] {
    // Another thread may have come first.
    return mmap(static_cast<std::byte*>(fault->si_addr) - address % page, page, PROT_READ,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != MAP_FAILED ||
           errno == EEXIST;
  };
  if (fault->si_code != SEGV_MAPERR || listedMemory->from(Address{address}).empty() || !mapZeros()) {
    static_cast<void>(std::signal(number, SIG_DFL));
    static_cast<void>(std::raise(number));
  }
  errno = savedError;
}

}  // namespace

void setUpSignals(Deadline deadline) {
  dropSignalHandlers();
  // A write that fails is to be reported, not died of.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // The host enforces the deadline. This is for a host that is stopped.
  const auto left = std::chrono::ceil<std::chrono::seconds>(deadline - std::chrono::steady_clock::now());
  alarm(std::max<std::int64_t>(left.count(), 0) + 1);
}

void releaseFilesExcept(std::initializer_list<int> kept) {
  [[maybe_unused]] const int outcome = chdir("/");
  closeFilesExcept(kept);
}

SharedMappings::SharedMappings(std::span<const Region> heap) {
  for (const auto& [start, end, permissions, name] : all_) {
    const MemoryRange range{Address{start}, {reinterpret_cast<const std::byte*>(start), end - start}};
    if (name.find("doublemapper") != std::string::npos) {
      if (permissions.starts_with('r')) runtime_.push_back(range);
      if (permissions.starts_with("r-x")) runtimeCode_.push_back(range);
      continue;
    }
    // Memory without a file has this name. The runtime keeps assemblies there that were loaded from bytes.
    if (!permissions.ends_with('s') || name.starts_with("/dev/zero")) continue;
    const bool holdsObjects = std::ranges::any_of(
        heap, [&](const Region& region) { return region.start < range.end() && range.start < region.end; });
    // A shared mapping can be made writable only if its file was opened for writing.
    if (!holdsObjects && mprotect(startOf(range), range.bytes.size(), PROT_READ | PROT_WRITE) == 0) {
      munmap(startOf(range), range.bytes.size());
    }
  }
}

void SharedMappings::copyRuntime() const {
  const Memory joined(runtime_);
  for (const MemoryRange& range : joined.ranges()) {
    const std::size_t size = range.bytes.size();
    void* copy =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (copy == MAP_FAILED) throwSystemError("cannot copy the runtime's types");
    std::memcpy(copy, range.bytes.data(), size);
    if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, startOf(range)) == MAP_FAILED) {
      throwSystemError("cannot copy the runtime's types");
    }
  }
}

void readZerosWhereUnmapped(const Memory& memory) {
  listedMemory = &memory;
  struct sigaction action {};
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
}

void becomeFirstVictim() {
  const Descriptor score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  constexpr std::string_view kFirstVictim = "1000";
  [[maybe_unused]] const ssize_t written = write(score.get(), kFirstVictim.data(), kFirstVictim.size());
}

void forbidCoreFile() {
  prctl(PR_SET_DUMPABLE, 0);
}

void growInStrides() {
#ifdef __GLIBC__
  mallopt(M_TOP_PAD, 2 << 20);
#endif
}

void growSlowly() {
  cpu_set_t core;
  CPU_ZERO(&core);
  CPU_SET(sched_getcpu(), &core);
  sched_setaffinity(0, sizeof core, &core);
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

}  // namespace gcdump
