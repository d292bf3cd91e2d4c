// Keeps a snapshot from getting its host killed for lack of memory.
#pragma once

#include <chrono>
#include <cstdint>

#include "dumpfmt/os/memory_budget.hpp"

namespace gcdump {

/// The figures of a process from which the cost of its snapshot follows, in bytes.
struct Footprint {
  std::uint64_t resident = 0;
  /// What a fork may have to copy: private memory, and the runtime's shared mappings.
  std::uint64_t copyable = 0;
  std::uint64_t pageTables = 0;
  /// Private writable mappings, for all of which strict overcommit charges a fork.
  std::uint64_t mapped = 0;
  std::uint64_t hugePages = 0;
  /// The process's oom_score_adj, in thousandths of a limit.
  int victimBias = 0;

  std::uint64_t heap = 0;
  std::uint64_t history = 0;  ///< What the recorder keeps. The dump's form of it is half the size.

  /// All but the last two.
  static Footprint ofThisProcess();
};

/// The child itself needs little. But each page that the program writes while the child lives is copied, and
/// one full collection writes nearly all. The guard chooses a method that cannot cost the program its life.
class MemoryGuard {
 public:
  enum class Method : std::uint8_t {
    /// The program runs on, as there is room for a copy of all its memory.
    Roomy,
    /// The program runs on, and the child is stopped if the copies come near a limit. Should the kernel act
    /// first, it kills the child and nothing else.
    Watched,
    /// The program stays paused until the child has gone, so nothing is copied.
    Paused,
  };

  /// Throws if no method will do: a NeedsPause where only `mayPause` stands in the way.
  MemoryGuard(MemoryBudget budget, const Footprint& footprint, bool mayPause);

  Method method() const { return method_; }
  /// Whether the child is to offer itself to the kernel as the first victim.
  bool isChildExpendable() const { return isChildExpendable_; }
  /// What the child may take beyond its needs.
  std::uint64_t spareBytes() const { return spare_; }
  /// Whether a few more children, each with a copy of the program's memory, would fit beside this one.
  bool leavesRoomForOthers() const { return leavesRoomForOthers_; }

  std::chrono::milliseconds checkInterval() const {
    return std::chrono::milliseconds(method_ == Method::Roomy ? 10 : 1);
  }
  /// Throws once the room has shrunk to the reserve.
  void check() const;

 private:
  MemoryBudget budget_;
  Method method_ = Method::Roomy;
  bool isChildExpendable_ = false;
  bool leavesRoomForOthers_ = false;
  std::uint64_t reserve_ = 0;
  std::uint64_t spare_ = 0;
};

}  // namespace gcdump
