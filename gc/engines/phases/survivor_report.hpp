// Tells profilers and the recorder which objects survive and how far they move.
#pragma once

#include <functional>

#include "gc/engines/heap/heap.hpp"

namespace gcdump::engines {

/// Joins neighbours that move by the same distance into one range.
class SurvivorRanges {
 public:
  SurvivorRanges(gcapi::SurvivorVisitor visit, void* state, bool isCompacting, bool isBackground)
      : visit_(visit), state_(state), isCompacting_(isCompacting), isBackground_(isBackground) {}
  SurvivorRanges(const SurvivorRanges&) = delete;
  SurvivorRanges& operator=(const SurvivorRanges&) = delete;
  ~SurvivorRanges() { flush(); }

  void add(Ref object, std::size_t size, Ref destination) {
    if (object != end_ || destination - object != shift_) {
      flush();
      first_ = object;
      shift_ = destination - object;
    }
    end_ = object + size;
  }
  void addUnmoved(const LargeSpace& space) {
    for (const auto& [object, size] : space.objects()) add(object, size, object);
  }
  /// With gen0 empty.
  void addAllUnmoved(const Heap& heap) {
    heap.map.forEachOpenRegion([&](std::size_t region) {
      std::byte* start = heap.arena.regionStart(region);
      heap.map.marks.forEach(start, start + kRegionSize,
                             [&](Ref object) { add(object, sizeOf(object), object); });
    });
  }

 private:
  void flush() const {
    if (first_ != nullptr) visit_(first_, end_, shift_, state_, isCompacting_, isBackground_);
  }

  gcapi::SurvivorVisitor visit_;
  void* state_;
  bool isCompacting_;
  bool isBackground_;
  Ref first_ = nullptr;
  Ref end_ = nullptr;
  std::ptrdiff_t shift_ = 0;
};

/// A collection hands the runtime the address of one of these, which comes back to Collector::walkSurvivors
/// if anybody wants to know. So the list costs nothing otherwise.
struct SurvivorReport {
  bool isCompacting = false;
  std::function<void(SurvivorRanges&)> list;
};

}  // namespace gcdump::engines
