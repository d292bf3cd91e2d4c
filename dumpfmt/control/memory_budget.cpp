#include "dumpfmt/control/memory_budget.hpp"

#include <algorithm>
#include <limits>

#include "dumpfmt/control/procfs.hpp"

namespace gcdump {

struct MemoryBudget::Dialect {
  const char* fileSystem;
  const char* controller;  ///< As /proc/self/cgroup and the mount's options name it.
  const char* limitFile;
  const char* usageFile;
  const char* activeCacheKey;
  const char* inactiveCacheKey;
  const char* mappedCacheKey;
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
      if (*dialect.controller != '\0' && !listsController(words.back(), dialect.controller)) continue;
      const std::string path = groupPathIn(memberships, dialect.controller);
      if (!path.empty() && path.starts_with(root)) addGroups(words[4], path.substr(root.size()), dialect);
    }
  }
}

void MemoryBudget::addGroups(const std::string& mountPoint, std::string path, const Dialect& dialect) {
  // Version 1 spells "no limit" as a huge number, and version 2 as "max", which reads as 0.
  constexpr std::uint64_t kUnlimited = std::uint64_t{1} << 62;
  while (true) {
    const std::string folder = mountPoint + path;
    const std::uint64_t limit = leadingNumber(readKernelFile(folder + dialect.limitFile));
    if (limit != 0 && limit < kUnlimited) groups_.push_back({folder, &dialect, limit});
    if (path.size() <= 1 || path.front() != '/') return;
    path.erase(path.rfind('/'));
  }
}

std::uint64_t MemoryBudget::containerLimit() const {
  return groups_.empty() ? 0 : std::ranges::min_element(groups_, {}, &Group::limit)->limit;
}

std::uint64_t MemoryBudget::room() const {
  const std::string machine = readKernelFile(proc_ + "/meminfo");
  const std::string_view available = lineAfter(machine, "MemAvailable:");
  std::uint64_t room =
      available.empty() ? std::numeric_limits<std::uint64_t>::max() : leadingNumber(available) * 1024;
  for (const Group& group : groups_) {
    const std::string figures = readKernelFile(group.folder + "/memory.stat");
    const auto figure = [&](const char* key) { return leadingNumber(lineAfter(figures, key)); };
    // Mapped files are mostly running code, which would only be read in again.
    const std::uint64_t cache =
        excessOf(figure(group.dialect->activeCacheKey) + figure(group.dialect->inactiveCacheKey),
                 figure(group.dialect->mappedCacheKey));
    const std::uint64_t usage = leadingNumber(readKernelFile(group.folder + group.dialect->usageFile));
    room = std::min(room, excessOf(group.limit, excessOf(usage, cache)));
  }
  return room;
}

}  // namespace gcdump
