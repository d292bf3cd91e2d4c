#include <filesystem>

#include "gc/snapshot/memory_guard.hpp"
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
            "inactive_file 200000000\nactive_file 100000000\nfile_mapped 50000000\n");
  const MemoryBudget budget(pod.path());
  CHECK(budget.containerLimit() == 1'000'000'000);
  CHECK(budget.room() == 350'000'000);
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

TEST_CASE("the guard declines, watches closely or lets be, by the room that is left") {
  const Pod pod;
  const auto guardAt = [&](int megabytes) {
    pod.use(megabytes);
    return MemoryGuard(MemoryBudget(pod.path()), megabytes * 1'000'000ULL);
  };
  CHECK_FALSE(guardAt(200).isTight());
  CHECK_THROWS_WITH(guardAt(950), ContainsSubstring("50 MB are free under the container's limit of 1000 MB"));

  const MemoryGuard guard = guardAt(600);
  CHECK(guard.isTight());
  CHECK_NOTHROW(guard.check());
  pod.use(970);
  CHECK_THROWS_WITH(guard.check(), ContainsSubstring("it was stopped"));
}

}  // namespace
}  // namespace gcdump
