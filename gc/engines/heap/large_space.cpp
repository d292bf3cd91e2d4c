#include "gc/engines/heap/large_space.hpp"

#include <utility>

namespace gcdump::engines {

LargeSpace::LargeSpace(HeapMap& map, CommitLedger& ledger, Lane lane)
    : map_(map), ledger_(ledger), lane_(lane), top_(first()) {}

Occupancy LargeSpace::occupancy() const {
  const std::size_t objectBytes = objectBytes_;
  const std::size_t bytes =
      std::max<std::size_t>(std::min<std::size_t>(top_ - first(), committedBytes_), objectBytes);
  return {bytes, bytes - objectBytes};
}

Ref LargeSpace::allocate(std::size_t size, Contents contents) {
  std::vector<Extent> dirty;
  Ref object = nullptr;
  {
    const std::lock_guard lock(mutex_);
    if (objects_.size() == objects_.capacity()) objects_.reserve(2 * objects_.size() + 1);
    object = takeGap(size, dirty);
    if (object == nullptr) object = takeTop(size, dirty);
    if (object == nullptr) return nullptr;
    objects_.push_back({object, size});
    objectBytes_ += size;
    totalBytes_ += size;
  }
  if (contents == Contents::Zeroed) {
    for (const Extent& part : dirty) std::memset(part.first, 0, part.size);
  } else {
    std::memset(object - kHeaderSize, 0, kMinObjectSize);
  }
  map_.noteLargeObject(object, size);
  map_.marks.claim(object, true);
  if (map_.isMarkingInBackground) map_.backgroundMarks.claim(object, true);
  return object;
}

Ref LargeSpace::takeGap(std::size_t size, std::vector<Extent>& dirty) {
  // What is left of a gap must be nothing, or enough for a free object.
  auto gap = gaps_.find(size);
  if (gap == gaps_.end()) gap = gaps_.lower_bound(size + kMinObjectSize);
  if (gap == gaps_.end() || !ledger_.tryCharge(uncommittedBytes({gap->second, size}))) return nullptr;
  Ref object = gap->second;
  commit({object, size}, dirty);
  auto rest = gaps_.extract(gap);
  rest.key() -= size;
  rest.mapped() += size;
  if (rest.key() != 0) gaps_.insert(std::move(rest));
  return object;
}

Ref LargeSpace::takeTop(std::size_t size, std::vector<Extent>& dirty) {
  if (size > map_.arena.laneSize() || !map_.open(lane_, top_ + size)) return nullptr;
  isCommitted_.resize(map_.extent(lane_) / kGranule);
  if (!ledger_.tryCharge(uncommittedBytes({top_, size}))) return nullptr;
  commit({top_, size}, dirty);
  return std::exchange(top_, top_ + size);
}

std::size_t LargeSpace::uncommittedBytes(Extent extent) const {
  const auto first =
      isCommitted_.begin() + static_cast<std::ptrdiff_t>(granuleOf(extent.first - kHeaderSize));
  const auto last =
      isCommitted_.begin() + static_cast<std::ptrdiff_t>(granuleOf(extent.end() - kHeaderSize - 1));
  return std::count(first, last + 1, false) * kGranule;
}

/// Adds the memory of the extent that may not be zero to `dirty`. The caller has charged the ledger.
void LargeSpace::commit(Extent extent, std::vector<Extent>& dirty) {
  std::byte* end = extent.end() - kHeaderSize;
  for (std::byte* low = extent.first - kHeaderSize; low < end;) {
    const std::size_t granule = granuleOf(low);
    std::byte* high = std::min(granuleStart(granule + 1), end);
    if (!isCommitted_[granule]) {
      isCommitted_[granule] = true;
      committedBytes_ += kGranule;
    } else if (!dirty.empty() && dirty.back().end() == low) {
      dirty.back().size += high - low;
    } else {
      dirty.push_back({low, static_cast<std::size_t>(high - low)});
    }
    low = high;
  }
}

void LargeSpace::trim(std::size_t keptBytes) {
  const std::lock_guard lock(mutex_);
  if (committedBytes_ <= objectBytes_ + keptBytes) return;
  std::size_t surplus = committedBytes_ - objectBytes_ - keptBytes;
  // Best fit comes to these last: the end of the lane, then the largest gaps.
  decommit({top_, static_cast<std::size_t>(first() + map_.extent(lane_) - top_)}, surplus);
  for (auto gap = gaps_.rbegin(); gap != gaps_.rend() && gap->first >= kGranule; ++gap) {
    decommit({gap->second, gap->first}, surplus);
  }
}

/// Gives back whole granules from the end of the gap, and takes them from `surplus` until that is used up.
void LargeSpace::decommit(Extent gap, std::size_t& surplus) {
  const std::size_t first = granuleOf(gap.first - kHeaderSize + kGranule - 1);
  const std::size_t end = std::min(granuleOf(gap.end() - kHeaderSize), isCommitted_.size());
  std::size_t lowest = end;
  std::size_t bytes = 0;
  for (; lowest > first && bytes < surplus; --lowest) {
    if (isCommitted_[lowest - 1]) bytes += kGranule;
    isCommitted_[lowest - 1] = false;
  }
  if (bytes == 0) return;
  discardPages(granuleStart(lowest), (end - lowest) * kGranule);
  committedBytes_ -= bytes;
  ledger_.refund(bytes);
  surplus -= std::min(surplus, bytes);
}

void LargeSpace::clearMarks() const {
  for (const Extent& object : objects_) map_.marks.clear(object.first);
}

void LargeSpace::sweep() {
  std::erase_if(objects_, [&](const Extent& object) { return !map_.marks.test(object.first); });
  rebuildGaps();
}

void LargeSpace::rebuildGaps() {
  std::sort(objects_.begin(), objects_.end(),
            [](const Extent& a, const Extent& b) { return a.first < b.first; });
  gaps_.clear();
  top_ = first();
  std::size_t bytes = 0;
  for (const Extent& object : objects_) {
    if (top_ < object.first) gaps_.emplace(object.first - top_, top_);
    top_ = object.end();
    bytes += object.size;
  }
  objectBytes_ = bytes;
}

void LargeSpace::fillGaps(const Type* freeType) const {
  for (const auto& [size, gap] : gaps_) fillGap(gap, gap + size, freeType);
}

Ref LargeSpace::reserveElsewhere(std::size_t size) {
  // Objects climb through this much space before they come back to the start.
  const std::size_t reach = 64 * kMiB + 4 * objectBytes_;
  std::vector<Extent> dirty;
  Ref place = top_ > first() + reach ? takeGap(size, dirty) : nullptr;
  return place != nullptr ? place : takeTop(size, dirty);
}

void LargeSpace::move(const std::vector<Ref>& destinations, std::optional<int> poison) {
  clearMarks();
  std::vector<Extent> dirty;
  for (std::size_t index = 0; index < objects_.size(); ++index) {
    Extent& object = objects_[index];
    const Extent moved{destinations[index], object.size};
    if (moved.first != object.first) {
      ledger_.charge(uncommittedBytes(moved));
      commit(moved, dirty);
      std::memmove(moved.first - kHeaderSize, object.first - kHeaderSize, object.size);
      if (poison) std::memset(object.first - kHeaderSize, *poison, object.size);
      map_.noteLargeObject(moved.first, moved.size);
    }
    object = moved;
    map_.marks.set(object.first);
  }
  rebuildGaps();
}

}  // namespace gcdump::engines
