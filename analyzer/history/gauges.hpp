// The figures of one dump that rules compare with other dumps', beyond types and holders.
#pragma once

#include <string>
#include <vector>

#include "analyzer/graph/heap.hpp"

namespace gcdump {

struct Tally {
  std::string name;
  std::uint64_t count = 0;

  static void describe(auto& table) {
    table.member("name", &Tally::name);
    table.member("count", &Tally::count);
  }
};

/// `tallies` are sorted by name. 0 for a name that they lack.
std::uint64_t countOf(const std::vector<Tally>& tallies, std::string_view name);

/// A figure is 0 where the source lacks the facts behind it.
struct Gauges {
  std::uint64_t regionBytes = 0;  ///< Objects, and the free space between them.
  std::uint64_t oldDirtyCards = 0;
  /// Weak handles whose object has died, beyond those that WeakReference objects own.
  std::uint64_t bareWeakHandles = 0;
  std::uint64_t surplusModules = 0;  ///< See findSurplusModules.
  std::uint64_t readyToFinalize = 0;
  std::uint64_t finalized = 0;  ///< Since the process started.
  Address beingFinalized{};
  /// An address that stays for a process's life and differs in the next, unlike its pid in a container.
  std::uint64_t processMark = 0;

  static Gauges read(const Heap& heap);
  static void describe(auto& table) {
    table.member("region_bytes", &Gauges::regionBytes);
    table.member("old_dirty_cards", &Gauges::oldDirtyCards);
    table.member("bare_weak_handles", &Gauges::bareWeakHandles);
    table.member("surplus_modules", &Gauges::surplusModules);
    table.member("ready_to_finalize", &Gauges::readyToFinalize);
    table.member("finalized", &Gauges::finalized);
    table.member("being_finalized", &Gauges::beingFinalized);
    table.member("process_mark", &Gauges::processMark);
  }
};

struct Tallies {
  std::vector<Tally> threadsByJob;      ///< See jobsOfThreads.
  std::vector<Tally> largeAllocations;  ///< Since the process started, by allocationKey.
  std::vector<Tally> finalizedByType;   ///< Since the process started.

  static Tallies read(const Heap& heap);
  static void describe(auto& archive, auto& self) {
    archive.table("threads_by_job", self.threadsByJob);
    archive.table("large_allocations", self.largeAllocations);
    archive.table("finalized_by_type", self.finalizedByType);
  }
};

/// What each thread is there for: the thread pool's loop, else its outermost method of the program's own,
/// else its outermost one that is no thread plumbing, else kNone. Only frames that hold a root are known.
IdVector<ThreadId, MethodId> jobsOfThreads(const Heap& heap);

/// The modules that can never be unloaded, and were emitted, loaded from bytes, or are further copies of an
/// assembly.
std::vector<ModuleId> findSurplusModules(const Snapshot& snapshot);

/// The set cards over gen2, the LOH and the POH: those that every younger collection scans.
std::vector<Address> findOldDirtyCards(const Snapshot& snapshot);

/// The object whose finalizer is running, or kNone where the finalizer thread's roots do not show one.
ObjectId findObjectBeingFinalized(const Snapshot& snapshot);

/// The allocated type and the method to blame, which are the same in every dump.
std::string allocationKey(const Heap& heap, SiteId id);
/// The innermost frame of the program's own, else the innermost one. There must be one.
const Frame& blamedFrameOf(const Heap& heap, std::span<const FrameId> stack);

}  // namespace gcdump
