#include "gc/engines/heap/heap.hpp"

namespace gcdump::engines {

Heap::Heap(gcapi::ExecutionEngine& runtime, const Settings& settings, Arena& arena, HandleTable& handles,
           const FrozenSegments& frozen)
    : runtime(runtime),
      arena(arena),
      handles(handles),
      frozen(frozen),
      ledger(settings.memory.hardLimit),
      map(arena),
      regions(map, ledger),
      nursery(map, regions, settings.stressInterval != 0 ? settings.stressInterval : kRegionSize),
      large(map, ledger, Lane::Large),
      pinned(map, ledger, Lane::Pinned) {}

HeapFigures Heap::figures() const {
  return {Occupancy{nursery.bytesSinceReset()}, regions.occupancy(1), regions.occupancy(kOldest),
          large.occupancy(), pinned.occupancy()};
}

Ref Heap::objectAround(std::byte* address) const {
  if (!arena.contains(address)) return nullptr;
  const Lane lane = arena.laneOf(address);
  if (address >= arena.startOf(lane) + map.extent(lane)) return nullptr;
  Ref object = map.objectBefore(map.marks, address);
  if (object == nullptr) return nullptr;
  if (generationOf(address) == 0) {
    if (address >= regions.at(address).top) return nullptr;
    for (Ref next = object; next <= address; next += sizeOf(next)) object = next;
  }
  return address < object + sizeOf(object) && typeSlot(object) != freeType() ? object : nullptr;
}

void Heap::makeWalkable() {
  nursery.closeSlices(runtime);
  const Type* free = freeType();
  for (unsigned generation = 1; generation <= kOldest; ++generation) {
    for (const Region* region : regions.regionsOf(generation)) {
      if (region->liveBytes == region->usedBytes()) continue;
      forEachGap(map.marks, *region, [&](Ref first, Ref end) { fillGap(first, end, free); });
    }
  }
  large.fillGaps(free);
  pinned.fillGaps(free);
}

}  // namespace gcdump::engines
