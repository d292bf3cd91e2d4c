// The side tables that answer questions about an address: its generation, and the object that it lies in.
#pragma once

#include <array>
#include <vector>

#include "gc/engines/heap/bitmap.hpp"

namespace gcdump::engines {

/// What a collection needs to know of a region, in one byte.
struct RegionState {
  /// During a collection, the generation that the region's survivors will be in.
  static constexpr std::uint8_t kGeneration = 3;
  static constexpr std::uint8_t kCondemned = 4;
  static constexpr std::uint8_t kEvacuating = 8;
  static constexpr std::uint8_t kHasPins = 16;

  std::uint8_t bits = 0;

  unsigned generation() const { return bits & kGeneration; }
  bool has(std::uint8_t flag) const { return (bits & flag) != 0; }
};

/// Outside gen0, `marks` holds exactly the objects that survived their last collection or were allocated
/// since, and each of those refers only to valid objects. What lies between them is never read, so no
/// collection has to sweep. In gen0, `marks` holds the first object of each slice.
class HeapMap {
 public:
  explicit HeapMap(Arena& arena);

  Arena& arena;
  Bitmap marks;
  Bitmap backgroundMarks;  ///< Empty but for a background collection.
  bool isMarkingInBackground = false;

  /// Makes the lane and its tables usable up to `end`. One thread at a time for each lane.
  [[nodiscard]] bool open(Lane lane, const std::byte* end);
  /// The bytes of the lane that have been opened, in whole regions.
  std::size_t extent(Lane lane) const { return extents_[static_cast<unsigned>(lane)]; }

  template <class Visit>
  void forEachOpenRegion(Lane lane, Visit&& visit) const {
    const std::size_t first = arena.regionIndex(arena.startOf(lane));
    const std::size_t end = first + (extent(lane) >> kRegionShift);
    for (std::size_t index = first; index < end; ++index) visit(index);
  }
  template <class Visit>
  void forEachOpenRegion(Visit&& visit) const {
    for (unsigned lane = 0; lane < kLaneCount; ++lane) forEachOpenRegion(Lane{lane}, visit);
  }

  RegionState& stateAt(const void* address) { return states_[arena.regionIndex(address)]; }
  /// Null and frozen objects count as old, and are never condemned.
  RegionState stateOf(const void* address) const {
    return arena.contains(address) ? states_[arena.regionIndex(address)] : RegionState{kOldest};
  }
  const RegionState* states() const { return states_.data(); }
  /// Tells the write barrier too, and ends any other state of the region.
  void setGeneration(const void* address, unsigned generation);

  /// Records the regions that a large object reaches into.
  void noteLargeObject(Ref object, std::size_t size);

  /// The last object of `bitmap` that starts at or before `address` and may reach it, or null.
  Ref objectBefore(const Bitmap& bitmap, std::byte* address) const {
    if (Ref object = bitmap.previous(address)) return object;
    Ref reaching = loadShared(reaching_[arena.regionIndex(address)]);
    return reaching != nullptr && bitmap.test(reaching) ? reaching : nullptr;
  }

  /// Visits the objects of `bitmap` that may overlap `[low, high)`, which lies within one region.
  template <class Visit>
  void forEachOverlapping(const Bitmap& bitmap, std::byte* low, std::byte* high, Visit&& visit) const {
    if (Ref before = objectBefore(bitmap, low)) visit(before);
    bitmap.forEach(low + kWord, high, visit);
  }

 private:
  std::vector<RegionState> states_;
  Reservation reachingStorage_;
  Ref* reaching_;  ///< For each region, the large object that last covered its start.
  std::array<std::atomic<std::size_t>, kLaneCount> extents_{};
};

}  // namespace gcdump::engines
