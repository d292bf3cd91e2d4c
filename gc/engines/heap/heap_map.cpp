#include "gc/engines/heap/heap_map.hpp"

namespace gcdump::engines {

HeapMap::HeapMap(Arena& arena)
    : arena(arena),
      marks(arena),
      backgroundMarks(arena),
      states_(arena.regionCount()),
      reachingStorage_(arena.regionCount() * sizeof(Ref)),
      reaching_(reachingStorage_.as<Ref>()) {
  reachingStorage_.openAll();
}

bool HeapMap::open(Lane lane, const std::byte* end) {
  std::byte* start = arena.startOf(lane);
  const std::size_t before = extent(lane);
  const std::size_t after = alignUp(end - start, Reservation::kAlignment);
  if (after <= before) return true;
  if (after > arena.laneSize()) return false;
  std::byte* first = start + before;
  const std::size_t size = after - before;
  if (!arena.memory().open(arena.offsetOf(first), size) || !marks.open(first, size) ||
      !backgroundMarks.open(first, size)) {
    return false;
  }
  for (std::size_t offset = 0; lane != Lane::Small && offset < size; offset += kRegionSize) {
    setGeneration(first + offset, kOldest);
  }
  extents_[static_cast<unsigned>(lane)] = after;
  return true;
}

void HeapMap::setGeneration(const void* address, unsigned generation) {
  storeShared(stateAt(address).bits, generation);
  storeShared(arena.generationAt(address), generation);
}

void HeapMap::noteLargeObject(Ref object, std::size_t size) {
  const std::size_t last = arena.regionIndex(object + size - 1);
  for (std::size_t index = arena.regionIndex(object) + 1; index <= last; ++index) {
    storeShared(reaching_[index], object);
  }
}

}  // namespace gcdump::engines
