// How much more memory this process and its children may take before the kernel kills one of them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gcdump {

class MemoryBudget {
 public:
  /// Reads the limits of the process's control groups, of version 1 or 2. `proc` is for tests.
  explicit MemoryBudget(std::string proc = "/proc");

  /// The tightest limit, or 0.
  std::uint64_t containerLimit() const;
  /// The bytes left now, under every limit and on the machine. Cached files count as free.
  std::uint64_t room() const;

 private:
  struct Dialect;
  struct Group {
    std::string folder;
    const Dialect* dialect;
    std::uint64_t limit;
  };

  void addGroups(const std::string& mountPoint, std::string path, const Dialect& dialect);

  std::string proc_;
  std::vector<Group> groups_;  ///< Only those with a limit.
};

}  // namespace gcdump
