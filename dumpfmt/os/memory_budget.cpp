#include "dumpfmt/os/memory_budget.hpp"

#include <algorithm>

#include "dumpfmt/os/procfs.hpp"

namespace gcdump {

struct MemoryBudget::Dialect {
  const char* fileSystem;
  const char* controller;  ///< As /proc/self/cgroup and the mount's options name it.
  const char* limitFile;
  const char* usageFile;
  const char* activeCacheKey;
  const char* inactiveCacheKey;
  const char* mappedCacheKey;

  bool isVersion1() const { return *controller != '\0'; }
};

namespace {

bool listsController(const std::string& list, const std::string& controller) {
  return ("," + list + ",").find("," + controller + ",") != std::string::npos;
}

/// From lines like "4:memory:/path".
std::string groupPathIn(const std::string& memberships, const std::string& controller) {
  for (const std::string& line : splitText(memberships, '\n')) {
    const auto first = line.find(':') + 1;
    const auto second = line.find(':', first);
    if (listsController(line.substr(first, second - first), controller)) return line.substr(second + 1);
  }
  return {};
}

std::uint64_t excessOf(std::uint64_t amount, std::uint64_t over) {
  return amount - std::min(amount, over);
}

/// Version 1 spells "no limit" as a huge number, and version 2 as "max", which reads as 0.
std::uint64_t limitIn(std::string_view text) {
  constexpr std::uint64_t kUnlimited = std::uint64_t{1} << 62;
  const std::uint64_t limit = leadingNumber(text);
  return limit < kUnlimited ? limit : 0;
}

std::uint64_t lowerLimit(std::uint64_t one, std::uint64_t other) {
  return one == 0 || other == 0 ? std::max(one, other) : std::min(one, other);
}

/// systemd stops a whole service or scope when the kernel has killed a process in it, unless it is set up
/// otherwise, which cannot be seen from inside. It spares login sessions.
bool isSystemdUnit(const std::string& groupPath) {
  const std::string name = fileNameOf(groupPath);
  return name.ends_with(".service") || (name.ends_with(".scope") && !name.starts_with("session-"));
}

}  // namespace

MemoryBudget::MemoryBudget(std::string proc) : proc_(std::move(proc)) {
  static constexpr Dialect kDialects[] = {
      {"cgroup", "memory", "/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_active_file ",
       "total_inactive_file ", "total_mapped_file "},
      {"cgroup2", "", "/memory.max", "/memory.current", "active_file ", "inactive_file ", "file_mapped "},
  };
  const std::string memberships = readKernelFile(proc_ + "/self/cgroup");
  for (const std::string& line : splitText(readKernelFile(proc_ + "/self/mountinfo"), '\n')) {
    // id parent device root mount-point options [tags] - type source options
    const auto words = splitText(line, ' ');
    if (words.size() < 10) continue;
    const std::string root = words[3] == "/" ? "" : words[3];
    for (const Dialect& dialect : kDialects) {
      if (words[words.size() - 3] != dialect.fileSystem) continue;
      if (dialect.isVersion1() && !listsController(words.back(), dialect.controller)) continue;
      const std::string path = groupPathIn(memberships, dialect.controller);
      if (path.empty() || !path.starts_with(root)) continue;
      addGroups(words[4], path.substr(root.size()), dialect);
      // Only version 2 tells systemd of a kill.
      isSystemdUnit_ |= !dialect.isVersion1() && isSystemdUnit(path);
    }
  }
  isStrict_ = leadingNumber(readKernelFile(proc_ + "/sys/vm/overcommit_memory")) == 2;
}

void MemoryBudget::addGroups(const std::string& mountPoint, std::string path, const Dialect& dialect) {
  for (bool isInnermost = true;; isInnermost = false) {
    const std::string folder = mountPoint + path;
    if (!readKernelFile(folder + dialect.limitFile).empty())
      groups_.push_back({folder, &dialect, isInnermost});
    if (path.size() <= 1 || path.front() != '/') return;
    path.erase(path.rfind('/'));
  }
}

std::uint64_t MemoryBudget::Group::hardLimit() const {
  const std::uint64_t own = limitIn(readKernelFile(folder + dialect->limitFile));
  if (!dialect->isVersion1() || !isInnermost) return own;
  // This has the limits of the groups that a container cannot see, such as that of an ECS task.
  return lowerLimit(
      own, limitIn(lineAfter(readKernelFile(folder + "/memory.stat"), "hierarchical_memory_limit ")));
}

std::optional<Allowance> MemoryBudget::Group::allowance() const {
  const std::uint64_t limit =
      lowerLimit(hardLimit(), dialect->isVersion1() ? 0 : limitIn(readKernelFile(folder + "/memory.high")));
  if (limit == 0) return std::nullopt;
  const std::string figures = readKernelFile(folder + "/memory.stat");
  const auto figure = [&](const char* key) { return leadingNumber(lineAfter(figures, key)); };
  // Mapped files are mostly running code, which would only be read in again.
  const std::uint64_t cache = excessOf(figure(dialect->activeCacheKey) + figure(dialect->inactiveCacheKey),
                                       figure(dialect->mappedCacheKey));
  // Version 2 also tells how much is the kernel's cache of names and inodes.
  const std::uint64_t reclaimable = cache + figure("slab_reclaimable ");
  const std::uint64_t usage = leadingNumber(readKernelFile(folder + dialect->usageFile));
  return Allowance{Allowance::Kind::Container, limit, excessOf(limit, excessOf(usage, reclaimable))};
}

std::vector<Allowance> MemoryBudget::allowances() const {
  const std::string machine = readKernelFile(proc_ + "/meminfo");
  const bool isKnown = !lineAfter(machine, "MemAvailable:").empty();
  const auto figure = [&](const char* key) { return isKnown ? kilobytesAfter(machine, key) : UINT64_MAX; };
  std::vector<Allowance> all = {{Allowance::Kind::Machine, figure("MemTotal:"), figure("MemAvailable:")}};
  if (isStrict_ && isKnown) {
    // The kernel refuses a process this much before the limit.
    std::uint64_t taken = figure("Committed_AS:");
    for (const char* reserve : {"/sys/vm/user_reserve_kbytes", "/sys/vm/admin_reserve_kbytes"}) {
      taken += leadingNumber(readKernelFile(proc_ + reserve)) * 1024;
    }
    all.push_back({Allowance::Kind::Commit, figure("CommitLimit:"), excessOf(figure("CommitLimit:"), taken)});
  }
  for (const Group& group : groups_) {
    if (const auto allowance = group.allowance()) all.push_back(*allowance);
  }
  return all;
}

Allowance MemoryBudget::tightest() const {
  return std::ranges::min(allowances(), {}, &Allowance::room);
}

std::uint64_t MemoryBudget::containerLimit() const {
  std::uint64_t limit = 0;
  for (const Group& group : groups_) limit = lowerLimit(limit, group.hardLimit());
  return limit;
}

std::uint64_t MemoryBudget::hugePageRoom() const {
  const std::string machine = readKernelFile(proc_ + "/meminfo");
  const auto pages = [&](const char* key) { return leadingNumber(lineAfter(machine, key)); };
  return excessOf(pages("HugePages_Free:"), pages("HugePages_Rsvd:")) *
         kilobytesAfter(machine, "Hugepagesize:");
}

bool MemoryBudget::killsOneProcess() const {
  return std::ranges::none_of(groups_, [&](const Group& group) {
    // With the killer off, version 1 freezes every process that asks for memory.
    if (group.dialect->isVersion1())
      return leadingNumber(
                 lineAfter(readKernelFile(group.folder + "/memory.oom_control"), "oom_kill_disable ")) != 0;
    return isSystemdUnit_ || leadingNumber(readKernelFile(group.folder + "/memory.oom.group")) != 0;
  });
}

}  // namespace gcdump
