// How much more memory this process and its children may take before the kernel kills, throttles or refuses
// one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gcdump {

/// One limit on memory, and what is left under it now. Cached files count as free.
struct Allowance {
  enum class Kind : std::uint8_t {
    Machine,
    Container,  ///< A control group's limit, or the mark above which it is throttled.
    Commit,     ///< Under strict overcommit, what may be mapped, whether it is used or not.
  };

  Kind kind = Kind::Machine;
  std::uint64_t limit = 0;
  std::uint64_t room = 0;

  double shareUsed() const { return 1 - static_cast<double>(room) / static_cast<double>(limit); }
};

/// Limits can change while a process runs, so each question reads them anew.
class MemoryBudget {
 public:
  /// Finds the process's control groups, of version 1 or 2. `proc` is for tests.
  explicit MemoryBudget(std::string proc = "/proc");

  /// The machine's comes first.
  std::vector<Allowance> allowances() const;
  /// The one with the least room.
  Allowance tightest() const;
  std::uint64_t room() const { return tightest().room; }
  /// The lowest limit at which the kernel kills in one of the groups, or 0.
  std::uint64_t containerLimit() const;

  /// What is free and unreserved in the pool of huge pages, which no other figure covers.
  std::uint64_t hugePageRoom() const;
  /// Whether running out of memory costs only the process that the kernel picks, and not its whole group.
  bool killsOneProcess() const;

 private:
  struct Dialect;
  struct Group {
    std::string folder;
    const Dialect* dialect;
    bool isInnermost;

    /// 0 for none.
    std::uint64_t hardLimit() const;
    std::optional<Allowance> allowance() const;
  };

  void addGroups(const std::string& mountPoint, std::string path, const Dialect& dialect);

  std::string proc_;
  std::vector<Group> groups_;  ///< The process's own, and those around it that it can see.
  bool isStrict_ = false;
  bool isSystemdUnit_ = false;
};

}  // namespace gcdump
