// What GC.GetGCMemoryInfo tells of a collection.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>

namespace gcdump::engines {

using Clock = std::chrono::steady_clock;
/// The unit of a .NET TimeSpan.
using Ticks = std::chrono::duration<std::int64_t, std::ratio<1, 10'000'000>>;

struct Occupancy {
  std::size_t bytes = 0;
  std::size_t freeBytes = 0;  ///< The part of `bytes` that lies between objects.

  std::size_t objectBytes() const { return bytes - freeBytes; }
};

/// Gen0 to gen2, then the large and the pinned heap.
struct HeapFigures : std::array<Occupancy, 5> {
  Occupancy total() const {
    Occupancy sum;
    for (const Occupancy& part : *this) sum = {sum.bytes + part.bytes, sum.freeBytes + part.freeBytes};
    return sum;
  }
};

struct CollectionRecord {
  std::uint64_t index = 0;  ///< From 1. Zero means that there has been no such collection.
  unsigned generation = 0;
  bool isCompacting = false;
  bool isConcurrent = false;
  Clock::time_point start;
  Clock::time_point end;
  std::array<Clock::duration, 2> pauses{};
  double pausedShare = 0;  ///< Of the time since the process started.
  HeapFigures before{};
  HeapFigures after{};
  std::size_t committedBytes = 0;
  std::size_t memoryInUse = 0;
  std::size_t promotedBytes = 0;
  std::size_t pinnedCount = 0;
  std::size_t readyFinalizers = 0;
};

}  // namespace gcdump::engines
