// Where one worker copies the survivors that are bound for one generation.
#pragma once

#include "gc/engines/heap/region_space.hpp"

namespace gcdump::engines {

/// Fills the holes between a generation's objects before it takes new regions. It finds them from the marks
/// as it goes, which is all the sweeping that small objects get.
class SurvivorBuffer {
 public:
  SurvivorBuffer(HeapMap& map, RegionSpace& space, unsigned generation)
      : map_(map), space_(space), generation_(generation) {}

  Ref allocate(std::size_t size) {
    return holes_.hasAmpleRoom(size) ? holes_.bump(size) : allocateSlowly(size);
  }
  /// Takes back the last allocation.
  void undo(Ref object, std::size_t size) {
    (holes_.next == object + size ? holes_ : overflow_).next = object;
  }

  /// Returns the regions to the space, and adds those that were written to `filled`.
  void close(std::vector<Region*>& filled);

 private:
  struct Cursor {
    RegionSpace::Room room;
    Ref next = nullptr;
    Ref end = nullptr;
    Ref holeStart = nullptr;
    Region* region = nullptr;
    std::size_t bytesInRegion = 0;

    std::size_t left() const { return end - next; }
    /// What is left of a hole must be nothing, or enough for a free object.
    bool hasAmpleRoom(std::size_t size) const { return size + kMinObjectSize <= left(); }
    bool fits(std::size_t size) const { return hasAmpleRoom(size) || size == left(); }
    Ref bump(std::size_t size) {
      next += size;
      return next - size;
    }
  };

  Ref allocateSlowly(std::size_t size);
  void advance(Cursor& cursor);
  bool findHole(Cursor& cursor, Ref from) const;
  void leaveRegion(Cursor& cursor);

  HeapMap& map_;
  RegionSpace& space_;
  unsigned generation_;
  Cursor holes_{RegionSpace::Room::Holes};
  Cursor overflow_{RegionSpace::Room::Tail};  ///< For objects that the present hole is too small for.
  std::size_t missedBytes_ = 0;
  std::vector<Region*> filled_;
};

}  // namespace gcdump::engines
