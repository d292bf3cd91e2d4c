// Slides marked objects together. Unlike evacuation it needs no free regions, so it works at the hard limit.
#pragma once

#include "gc/engines/heap/heap.hpp"
#include "gc/engines/phases/worker_gang.hpp"

namespace gcdump::engines {

/// Follows a full trace: plan, then adjust the references, then move.
class Compactor {
 public:
  enum class LargeMoves {
    Slide,
    Scatter  ///< Each goes somewhere new, and its old copy is poisoned.
  };

  Compactor(Heap& heap, WorkerGang& gang) : heap_(heap), gang_(gang) {}

  /// Takes detached regions of one generation that hold no pins. Each worker packs its share of them.
  void planSmall(std::vector<Region*> regions);
  /// The large space must have been swept.
  void planLarge(std::vector<Ref> pinned, LargeMoves moves);
  bool hasPlan() const { return !plans_.empty(); }

  /// For a marked object, or null, or a frozen one. Valid until move().
  Ref destinationOf(Ref object) const {
    const std::size_t region = heap_.arena.regionIndex(object);
    if (region >= plans_.size() || plans_[region] == nullptr) return object;
    const Plan& plan = *plans_[region];
    return plan.destinations[plan.ranks[spanInRegion(object)] + heap_.map.marks.rankInWord(object)];
  }

  /// Updates the references within the heap, and rebuilds the cards for the objects' new places.
  void adjustHeap();
  /// Leaves each region's top and liveBytes up to date. Some end up empty.
  void move();

 private:
  /// The destinations of a region's objects, found through an object's rank among the marks.
  struct Plan {
    std::array<std::uint16_t, kRegionSize / Bitmap::kWordSpan> ranks{};
    std::vector<Ref> destinations;
  };
  struct Group {
    std::vector<Region*> regions;
    std::vector<Ref> tops;
  };

  static std::size_t spanInRegion(Ref object) { return addressOf(object) % kRegionSize / Bitmap::kWordSpan; }
  void add(Ref object, Ref destination);
  void planGroup(Group& group);
  void adjustRegion(std::size_t region) const;
  void moveGroup(const Group& group) const;

  Heap& heap_;
  WorkerGang& gang_;
  std::vector<std::unique_ptr<Plan>> plans_;  ///< By region.
  std::vector<Group> groups_;
  std::vector<Ref> largeDestinations_;
  LargeMoves largeMoves_ = LargeMoves::Slide;
};

}  // namespace gcdump::engines
