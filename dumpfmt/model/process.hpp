// Which process was dumped, when, and how its collector was set up.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dumpfmt/model/target.hpp"

namespace gcdump {

/// Whether a snapshot was taken because memory ran out, and against what. Stored in dumps: add at the end
/// only.
enum class MemoryEnd : std::uint8_t {
  None,
  // The collector could not serve an allocation:
  HeapLimit,       ///< within the heap's hard limit;
  ContainerLimit,  ///< within the share of the container's limit that it allows itself by default;
  Machine,         ///< though no limit is known.
  /// Nothing has failed yet, but the use of memory has reached the share of a limit that was being waited
  /// for.
  NearLimit,
};

/// A number that the source does not have is 0, and a text is empty.
struct ProcessInfo {
  std::uint32_t pid = 0;
  /// The entry assembly's name. Never the command line, which may hold secrets.
  std::string program;
  std::string runtimeVersion;
  Cpu cpu = Cpu::X64;
  Os os = Os::Linux;
  std::int64_t startTimeMs = 0;  ///< Since the Unix epoch.
  std::int64_t dumpTimeMs = 0;
  /// When the recorder was attached, if the program was running by then. Its history starts there.
  std::int64_t attachTimeMs = 0;
  /// Random, and the same in all snapshots that one recorder takes.
  std::uint64_t recorderId = 0;
  /// Counts that recorder's snapshots from 1.
  std::uint32_t sequence = 0;
  /// What the snapshot is called by whoever asked for it, such as the test that just ended.
  std::string label;
  std::uint64_t pauseMicroseconds = 0;

  std::string engine;
  bool isServerGc = false;
  bool isConcurrentGc = false;
  bool hasDatas = false;
  bool hasRegions = false;
  std::uint32_t heapCount = 0;
  std::uint64_t lohThreshold = 85'000;
  std::uint64_t heapHardLimit = 0;
  std::uint64_t containerLimit = 0;

  MemoryEnd memoryEnd = MemoryEnd::None;
  std::uint64_t memoryEndLimit = 0;  ///< The limit that `memoryEnd` speaks of.
  /// The source is a core of a process that crashed, so there can be no later snapshot of it.
  bool hasCrashed = false;

  std::uint64_t committedBytes = 0;  ///< By the collector.
  std::uint64_t residentBytes = 0;   ///< Of the whole process.
  std::uint64_t allocatedBytes = 0;  ///< Since the process started.
  /// GC.CollectionCount of generations 0, 1 and 2, or empty.
  std::vector<std::uint64_t> collections;

  static void describe(auto& table) {
    table.member("pid", &ProcessInfo::pid);
    table.member("program", &ProcessInfo::program);
    table.member("runtime_version", &ProcessInfo::runtimeVersion);
    table.member("cpu", &ProcessInfo::cpu);
    table.member("os", &ProcessInfo::os);
    table.member("start_time_ms", &ProcessInfo::startTimeMs);
    table.member("dump_time_ms", &ProcessInfo::dumpTimeMs);
    table.member("attach_time_ms", &ProcessInfo::attachTimeMs);
    table.member("recorder_id", &ProcessInfo::recorderId);
    table.member("sequence", &ProcessInfo::sequence);
    table.member("label", &ProcessInfo::label);
    table.member("pause_us", &ProcessInfo::pauseMicroseconds);
    table.member("engine", &ProcessInfo::engine);
    table.member("is_server_gc", &ProcessInfo::isServerGc);
    table.member("is_concurrent_gc", &ProcessInfo::isConcurrentGc);
    table.member("has_datas", &ProcessInfo::hasDatas);
    table.member("has_regions", &ProcessInfo::hasRegions);
    table.member("heap_count", &ProcessInfo::heapCount);
    table.member("loh_threshold", &ProcessInfo::lohThreshold);
    table.member("heap_hard_limit", &ProcessInfo::heapHardLimit);
    table.member("container_limit", &ProcessInfo::containerLimit);
    table.member("memory_end", &ProcessInfo::memoryEnd);
    table.member("memory_end_limit", &ProcessInfo::memoryEndLimit);
    table.member("has_crashed", &ProcessInfo::hasCrashed);
    table.member("committed_bytes", &ProcessInfo::committedBytes);
    table.member("resident_bytes", &ProcessInfo::residentBytes);
    table.member("allocated_bytes", &ProcessInfo::allocatedBytes);
    table.member("collections", &ProcessInfo::collections);
  }
};

}  // namespace gcdump
