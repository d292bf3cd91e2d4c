#include <filesystem>

#include "gc/recorder/service/memory_watch.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcdump {
namespace {

struct ScratchTree : ScratchFolder {
  void write(const std::string& name, const std::string& text) const {
    create_directories(std::filesystem::path(path() + "/" + name).parent_path());
    ScratchFolder::write(name, text);
  }
};

/// A /proc whose process is in a pod of 1,000 MB, under version 2 of control groups.
struct Pod : ScratchTree {
  Pod() {
    write("meminfo", "MemTotal: 9000000 kB\nMemAvailable:    8000000 kB\n");
    write("self/cgroup", "0::/pod/app\n");
    write("self/mountinfo", "30 20 0:26 / " + path() + "/groups rw shared:4 - cgroup2 cgroup2 rw\n");
    write("groups/pod/app/memory.max", "max\n");
    write("groups/pod/memory.max", "1000000000\n");
  }
  void use(int megabytes) const {
    write("groups/pod/memory.current", std::to_string(megabytes) + "000000\n");
  }
};

TEST_CASE("the limit of an enclosing group counts, and cached files that are not mapped are free") {
  const Pod pod;
  pod.use(900);
  pod.write("groups/pod/memory.stat",
            "inactive_file 200000000\nactive_file 100000000\nfile_mapped 50000000\nslab_reclaimable 7\n");
  const MemoryBudget budget(pod.path());
  CHECK(budget.containerLimit() == 1'000'000'000);
  CHECK(budget.room() == 350'000'007);
}

TEST_CASE("version 1 is read where a container has only its own group mounted") {
  const ScratchTree proc;
  proc.write("self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n");
  proc.write("self/mountinfo",
             "30 20 0:26 /docker/abc " + proc.path() + "/memory rw - cgroup cgroup rw,memory\n");
  proc.write("memory/memory.limit_in_bytes", "5000\n");
  proc.write("memory/memory.usage_in_bytes", "6000\n");
  proc.write("memory/memory.stat", "inactive_file 1\ntotal_inactive_file 1500\n");
  CHECK(MemoryBudget(proc.path()).room() == 500);

  proc.write("memory/memory.limit_in_bytes", "9223372036854771712\n");
  proc.write("meminfo", "MemAvailable: 3 kB\n");
  CHECK(MemoryBudget(proc.path()).containerLimit() == 0);
  CHECK(MemoryBudget(proc.path()).room() == 3072);
}

TEST_CASE("version 1 tells of a limit on a group that the container cannot see") {
  const ScratchTree proc;
  proc.write("self/cgroup", "4:memory:/ecs/task/app\n");
  proc.write("self/mountinfo",
             "30 20 0:26 /ecs/task/app " + proc.path() + "/memory rw - cgroup cgroup rw,memory\n");
  proc.write("memory/memory.limit_in_bytes", "9223372036854771712\n");
  proc.write("memory/memory.usage_in_bytes", "3000\n");
  proc.write("memory/memory.stat", "hierarchical_memory_limit 5000\n");
  CHECK(MemoryBudget(proc.path()).containerLimit() == 5000);
  CHECK(MemoryBudget(proc.path()).room() == 2000);
}

TEST_CASE("the mark above which a group is throttled bounds the room, and limits may change") {
  const Pod pod;
  pod.use(500);
  const MemoryBudget budget(pod.path());
  CHECK(budget.room() == 500'000'000);
  pod.write("groups/pod/memory.high", "600000000\n");
  CHECK(budget.room() == 100'000'000);
  CHECK(budget.containerLimit() == 1'000'000'000);
}

using Method = MemoryGuard::Method;
constexpr bool kMayPause = true;

/// Of a process that is nearly all heap, and alone in the pod.
Footprint filling(const Pod& pod, std::uint64_t megabytes) {
  pod.use(static_cast<int>(megabytes));
  const std::uint64_t bytes = megabytes * 1'000'000;
  return {.resident = bytes, .copyable = bytes, .mapped = bytes, .heap = bytes};
}

MemoryGuard guardFor(const Pod& pod, const Footprint& footprint, bool mayPause = false) {
  return {MemoryBudget(pod.path()), footprint, mayPause};
}

TEST_CASE("the guard lets be, watches, pauses or declines, by the room that is left") {
  const Pod pod;
  CHECK(guardFor(pod, filling(pod, 400), kMayPause).method() == Method::Roomy);
  CHECK(guardFor(pod, filling(pod, 600), kMayPause).method() == Method::Paused);
  CHECK_THROWS_AS(guardFor(pod, filling(pod, 950)), NeedsPause);
  CHECK_THROWS_WITH(guardFor(pod, filling(pod, 990), kMayPause),
                    ContainsSubstring("10 MB are free under the container's limit of 1000 MB"));

  const MemoryGuard paused = guardFor(pod, filling(pod, 950), kMayPause);
  const MemoryGuard watched = guardFor(pod, filling(pod, 600));
  CHECK(watched.method() == Method::Watched);
  CHECK_NOTHROW(watched.check());
  pod.use(970);
  CHECK_THROWS_AS(watched.check(), NeedsPause);
  CHECK_NOTHROW(paused.check());
  pod.use(998);
  CHECK_THROWS_WITH(paused.check(), ContainsSubstring("it was stopped"));
}

TEST_CASE("the guard takes no risk where a kill would not end with the child") {
  const Pod pod;
  Footprint host = filling(pod, 600);
  bool isExpendable = false;
  SECTION("the group is killed as a whole") {
    pod.write("groups/pod/app/memory.oom.group", "1\n");
  }
  SECTION("systemd stops the service") {
    pod.write("self/cgroup", "0::/pod/shop.service\n");
  }
  SECTION("the kernel would pick the host") {
    host.victimBias = 900;
    isExpendable = true;
  }
  CHECK_THROWS_WITH(guardFor(pod, host), ContainsSubstring("--pause"));
  CHECK(guardFor(pod, host, kMayPause).method() == Method::Paused);
  CHECK(guardFor(pod, filling(pod, 200)).isChildExpendable() == isExpendable);
}

TEST_CASE("under strict overcommit a fork must have room for every private mapping") {
  const Pod pod;
  pod.write("meminfo", "MemAvailable: 8000000 kB\nCommitLimit: 4000000 kB\nCommitted_AS: 3700000 kB\n");
  CHECK(guardFor(pod, filling(pod, 200)).method() == Method::Roomy);
  pod.write("sys/vm/overcommit_memory", "2\n");
  pod.write("sys/vm/user_reserve_kbytes", "131072\n");
  CHECK_THROWS_WITH(guardFor(pod, filling(pod, 200), kMayPause), ContainsSubstring("commit limit"));
  CHECK(guardFor(pod, filling(pod, 50)).method() == Method::Roomy);
}

TEST_CASE("a heap in huge pages can be copied only from their pool") {
  const Pod pod;
  Footprint host = filling(pod, 50);
  host.hugePages = 100 << 21;
  pod.write("meminfo", "HugePages_Free: 120\nHugePages_Rsvd: 30\nHugepagesize: 2048 kB\n");
  CHECK_THROWS_AS(guardFor(pod, host), NeedsPause);
  host.hugePages = 90 << 21;
  CHECK(guardFor(pod, host).method() == Method::Roomy);
}

TEST_CASE("the share of memory is that of the fullest container, else the heap's, else the machine's") {
  using Kind = Allowance::Kind;
  const Allowance machine{Kind::Machine, 9000, 10};
  const auto limited = [] { return Allowance{.limit = 64, .room = 1}; };
  CHECK(
      watchedAllowance({machine, {Kind::Container, 100, 50}, {Kind::Container, 1000, 200}}, limited).limit ==
      1000);
  CHECK(watchedAllowance({machine}, limited).limit == 64);
  CHECK(watchedAllowance({machine}, [] { return Allowance{}; }).limit == 9000);
}

}  // namespace
}  // namespace gcdump
