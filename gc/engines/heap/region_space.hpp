// The regions of the small-object heap: which generation each is in, and the pool of free ones.
#pragma once

#include <deque>
#include <mutex>

#include "gc/engines/common/commit_ledger.hpp"
#include "gc/engines/common/heap_figures.hpp"
#include "gc/engines/heap/heap_map.hpp"

namespace gcdump::engines {

inline constexpr int kPoison = 0xDB;

struct Region {
  static constexpr unsigned kFree = 3;

  Ref first = nullptr;
  Ref top = nullptr;     ///< No object lies beyond.
  Ref cursor = nullptr;  ///< Where the search for a hole goes on.
  std::size_t liveBytes = 0;
  std::size_t releasedBytes = 0;  ///< Pages between its objects that went back to the system.
  unsigned generation = kFree;
  bool isZeroed = true;  ///< From `top` on.
  bool hasPins = false;  ///< As of its last collection.

  std::byte* start() const { return first - kHeaderSize; }
  Ref end() const { return start() + kRegionSize; }
  std::size_t usedBytes() const { return top - first; }
};

/// Calls `visit(first, end)` for each stretch below the region's top that holds no marked object.
template <class Visit>
void forEachGap(const Bitmap& marks, const Region& region, Visit&& visit) {
  Ref gap = region.first;
  marks.forEach(region.first, region.top, [&](Ref object) {
    if (gap < object) visit(gap, object);
    gap = object + sizeOf(object);
  });
  if (gap < region.top) visit(gap, region.top);
}

/// Free regions are warm, still backed by memory, or cold. Survivors get the warm ones first, so that page
/// faults fall to the program and not into a pause.
class RegionSpace {
 public:
  /// Whether a region may have holes between its objects, or only room at its end.
  enum class Room { Holes, Tail };

  RegionSpace(HeapMap& map, CommitLedger& ledger);

  Region& at(const void* address) const { return regions_.as<Region>()[map_.arena.regionIndex(address)]; }
  const std::vector<Region*>& regionsOf(unsigned generation) const {
    return generations_[generation].regions;
  }
  /// These two are not kept up for gen0.
  Occupancy occupancy(unsigned generation) const;
  std::size_t footprint(unsigned generation) const;
  /// Whether a good part of the generation's regions are waiting to be filled.
  bool hasHolesToFill(unsigned generation) const;
  /// What the heap can still take without passing the hard limit.
  std::size_t spareBytes();

  /// Returns null at the hard limit.
  Region* takeForNursery();
  /// A region of the generation with room left, else a new one. The caller alone may fill it, until it calls
  /// putBack or leaves it as full.
  Region& takeForSurvivors(unsigned generation, Room room);
  void putBack(Region& region, Room room);
  /// Records survivors that were copied into the region.
  void credit(Region& region, std::size_t bytes, Ref top);
  void stopRefilling(unsigned generation);

  /// Takes a generation's regions out of the books. Each comes back through attach or release.
  std::vector<Region*> detach(unsigned generation);
  void attach(Region& region, unsigned generation);
  /// The region must hold no marks.
  void release(Region& region);
  /// Like release, but poisons the region and keeps it from being used again soon.
  void quarantine(Region& region);
  void shortenQuarantine(std::size_t keptRegions);

  /// Sees to it that that much is warm, and keeps it from the nursery. The program may be running.
  void reserveWarm(std::size_t bytes);
  /// Gives back the memory of free regions beyond `keptBytes`. The program may be running.
  void trim(std::size_t keptBytes);
  /// Gives back the pages between the objects of a region in the books. The program may be running.
  void releaseHoles(Region& region);
  /// Undoes releaseHoles for a detached region.
  void recommit(Region& region);

 private:
  struct Generation {
    std::vector<Region*> regions;
    std::array<std::vector<Region*>, 2> refillable;  ///< By Room.
    std::size_t usedBytes = 0;
    std::size_t liveBytes = 0;
    std::size_t releasedBytes = 0;
  };

  Region* takeCold();
  Region* takeColdWithinLimit();
  void enlist(Region& region, unsigned generation);
  void markFree(Region& region);

  HeapMap& map_;
  CommitLedger& ledger_;
  Reservation regions_;
  std::mutex mutex_;
  std::array<Generation, kOldest + 1> generations_;
  std::vector<Region*> warm_;
  std::vector<Region*> cold_;  ///< The lowest address last.
  std::deque<Region*> quarantined_;
  std::size_t createdCount_ = 0;
  std::size_t warmReserve_ = 0;  ///< In regions.
};

}  // namespace gcdump::engines
