// What `gcdump run --stats` measures of a process, and how `gcdump compare` gets hold of it.
#pragma once

#include <array>
#include <cstdint>

namespace gcdump {

/// With this variable set to a folder, a process that exits writes its RunFigures there, as they lie in
/// memory, and prints nothing. Writer and reader belong to one installation.
inline constexpr const char* kFiguresFolderVariable = "GCDUMP_STATS_DIR";

struct RunFigures {
  /// Each collection counts once, for the oldest generation that it took in.
  std::array<std::uint64_t, 3> collections{};
  std::uint64_t pauseCount = 0;
  std::uint64_t pauseTotalNanoseconds = 0;
  std::uint64_t pauseP99Nanoseconds = 0;
  std::uint64_t pauseMaxNanoseconds = 0;
  std::uint64_t allocatedBytes = 0;
  std::uint64_t promotedBytes = 0;  ///< What survived, added up over the collections.
  std::uint64_t heapBytesAtExit = 0;
  std::uint64_t peakHeapBytes = 0;
  std::uint64_t peakCommittedBytes = 0;  ///< Zero if the collector never said.
  std::uint64_t peakResidentBytes = 0;
  std::uint64_t isServer = 0;
};

}  // namespace gcdump
