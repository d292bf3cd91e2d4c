#include "gc/engines/heap/survivor_buffer.hpp"

namespace gcdump::engines {

Ref SurvivorBuffer::allocateSlowly(std::size_t size) {
  // Holes are given up only as fast as objects fail to fit, so one big object cannot waste many of them.
  missedBytes_ += size + kMinObjectSize;
  while (!holes_.fits(size) && missedBytes_ >= holes_.left()) {
    missedBytes_ -= holes_.left();
    advance(holes_);
  }
  if (holes_.fits(size)) {
    missedBytes_ = 0;
    return holes_.bump(size);
  }
  while (!overflow_.fits(size)) advance(overflow_);
  return overflow_.bump(size);
}

void SurvivorBuffer::advance(Cursor& cursor) {
  cursor.bytesInRegion += cursor.next - cursor.holeStart;
  cursor.holeStart = cursor.next;
  if (cursor.region != nullptr && findHole(cursor, cursor.end)) return;
  do {
    leaveRegion(cursor);
    cursor.region = &space_.takeForSurvivors(generation_, cursor.room);
  } while (!findHole(cursor, cursor.region->cursor));
}

bool SurvivorBuffer::findHole(Cursor& cursor, Ref from) const {
  constexpr std::size_t kSmallestHole = 2 * kMinObjectSize;
  const Region& region = *cursor.region;
  while (from < region.end()) {
    Ref object = map_.marks.next(from, region.top);
    Ref end = object != nullptr ? object : region.end();
    if (from + kSmallestHole <= end) {
      cursor.holeStart = cursor.next = from;
      cursor.end = end;
      return true;
    }
    from = object != nullptr ? object + sizeOf(object) : end;
  }
  return false;
}

void SurvivorBuffer::leaveRegion(Cursor& cursor) {
  if (Region* region = cursor.region) {
    const std::size_t bytes = cursor.bytesInRegion + (cursor.next - cursor.holeStart);
    space_.credit(*region, bytes, cursor.end == region->end() ? cursor.next : region->top);
    if (bytes != 0) filled_.push_back(region);
  }
  cursor = {cursor.room};
}

void SurvivorBuffer::close(std::vector<Region*>& filled) {
  for (Cursor* cursor : {&holes_, &overflow_}) {
    if (cursor->region == nullptr) continue;
    Region& region = *cursor->region;
    region.cursor = cursor->next;
    leaveRegion(*cursor);
    space_.putBack(region, cursor->room);
  }
  filled.insert(filled.end(), filled_.begin(), filled_.end());
  filled_.clear();
}

}  // namespace gcdump::engines
