#include "gc/engines/heap/region_space.hpp"

#include <new>
#include <utility>

namespace gcdump::engines {
namespace {

template <class T>
T* popLast(std::vector<T*>& stack) {
  if (stack.empty()) return nullptr;
  T* last = stack.back();
  stack.pop_back();
  return last;
}

}  // namespace

RegionSpace::RegionSpace(HeapMap& map, CommitLedger& ledger)
    : map_(map), ledger_(ledger), regions_((map.arena.laneSize() >> kRegionShift) * sizeof(Region)) {
  regions_.openAll();
  // So that the program's allocations cannot fail on this list.
  generations_[0].regions.reserve(map.arena.laneSize() >> kRegionShift);
}

Occupancy RegionSpace::occupancy(unsigned generation) const {
  const Generation& books = generations_[generation];
  const std::size_t bytes =
      std::max(books.usedBytes, books.liveBytes + books.releasedBytes) - books.releasedBytes;
  return {bytes, bytes - books.liveBytes};
}

std::size_t RegionSpace::footprint(unsigned generation) const {
  return regionsOf(generation).size() * kRegionSize - generations_[generation].releasedBytes;
}

bool RegionSpace::hasHolesToFill(unsigned generation) const {
  const Generation& books = generations_[generation];
  return books.refillable[static_cast<std::size_t>(Room::Holes)].size() > 1 + books.regions.size() / 8;
}

std::size_t RegionSpace::spareBytes() {
  const std::lock_guard lock(mutex_);
  const std::size_t unused = map_.arena.laneSize() - (createdCount_ - cold_.size()) * kRegionSize;
  return warm_.size() * kRegionSize + alignDown(std::min(ledger_.headroom(), unused), kRegionSize);
}

Region* RegionSpace::takeCold() {
  if (Region* region = popLast(cold_)) return region;
  std::byte* start = map_.arena.regionStart(createdCount_);
  if (!map_.open(Lane::Small, start + kRegionSize)) return nullptr;
  ++createdCount_;
  return new (&at(start)) Region{.first = start + kHeaderSize};
}

Region* RegionSpace::takeColdWithinLimit() {
  if (!ledger_.tryCharge(kRegionSize)) return nullptr;
  Region* region = takeCold();
  if (region == nullptr) ledger_.refund(kRegionSize);
  return region;
}

void RegionSpace::enlist(Region& region, unsigned generation) {
  Generation& books = generations_[generation];
  books.regions.push_back(&region);
  books.usedBytes += region.usedBytes();
  books.liveBytes += region.liveBytes;
  books.releasedBytes += region.releasedBytes;
  region.generation = generation;
  region.cursor = region.first;
  map_.setGeneration(region.first, generation);
}

Region* RegionSpace::takeForNursery() {
  const std::lock_guard lock(mutex_);
  Region* region = warm_.size() <= warmReserve_ ? takeColdWithinLimit() : nullptr;
  if (region == nullptr) region = popLast(warm_);
  if (region == nullptr) return nullptr;
  region->top = region->first;
  enlist(*region, 0);
  return region;
}

Region& RegionSpace::takeForSurvivors(unsigned generation, Room room) {
  const std::lock_guard lock(mutex_);
  auto& [withHoles, withTail] = generations_[generation].refillable;
  Region* region = room == Room::Holes ? popLast(withHoles) : nullptr;
  if (region == nullptr) region = popLast(withTail);
  if (region != nullptr) return *region;
  region = popLast(warm_);
  if (region == nullptr) {
    region = takeCold();
    if (region == nullptr) throw std::bad_alloc();
    ledger_.charge(kRegionSize);
  }
  region->top = region->first;
  enlist(*region, generation);
  return *region;
}

void RegionSpace::putBack(Region& region, Room room) {
  const std::lock_guard lock(mutex_);
  generations_[region.generation].refillable[static_cast<std::size_t>(room)].push_back(&region);
}

void RegionSpace::credit(Region& region, std::size_t bytes, Ref top) {
  const std::lock_guard lock(mutex_);
  Generation& books = generations_[region.generation];
  books.usedBytes += top - region.top;
  books.liveBytes += bytes;
  region.top = top;
  region.liveBytes += bytes;
}

void RegionSpace::stopRefilling(unsigned generation) {
  generations_[generation].refillable = {};
}

std::vector<Region*> RegionSpace::detach(unsigned generation) {
  Generation& books = generations_[generation];
  std::vector<Region*> regions = books.regions;
  books.regions.clear();
  books.usedBytes = books.liveBytes = books.releasedBytes = 0;
  stopRefilling(generation);
  return regions;
}

void RegionSpace::attach(Region& region, unsigned generation) {
  enlist(region, generation);
  if (region.releasedBytes == 0 && region.liveBytes < kRegionSize / 4 * 3) putBack(region, Room::Holes);
}

void RegionSpace::markFree(Region& region) {
  recommit(region);
  region = {.first = region.first, .isZeroed = false};
  map_.setGeneration(region.first, 0);
  map_.arena.clearCards(map_.arena.regionIndex(region.first));
}

void RegionSpace::release(Region& region) {
  markFree(region);
  warm_.push_back(&region);
}

void RegionSpace::quarantine(Region& region) {
  std::memset(region.start(), kPoison, region.usedBytes());
  markFree(region);
  quarantined_.push_back(&region);
}

void RegionSpace::shortenQuarantine(std::size_t keptRegions) {
  const std::lock_guard lock(mutex_);
  for (; quarantined_.size() > keptRegions; quarantined_.pop_front()) warm_.push_back(quarantined_.front());
}

void RegionSpace::reserveWarm(std::size_t bytes) {
  std::unique_lock lock(mutex_);
  warmReserve_ = alignUp(bytes, kRegionSize) / kRegionSize;
  while (warm_.size() < warmReserve_) {
    Region* region = takeColdWithinLimit();
    if (region == nullptr) return;
    lock.unlock();
    populatePages(region->start(), kRegionSize);
    lock.lock();
    warm_.push_back(region);
  }
}

void RegionSpace::trim(std::size_t keptBytes) {
  std::vector<Region*> surplus;
  {
    const std::lock_guard lock(mutex_);
    const std::size_t kept = keptBytes / kRegionSize;
    if (warm_.size() <= kept) return;
    // Keeping the lowest addresses leaves runs of neighbours to give back, which spares huge pages.
    std::sort(warm_.begin(), warm_.end());
    surplus.assign(warm_.begin() + static_cast<std::ptrdiff_t>(kept), warm_.end());
    warm_.resize(kept);
  }
  for (std::size_t first = 0, end = 0; first < surplus.size(); first = end) {
    while (++end < surplus.size() && surplus[end] == surplus[end - 1] + 1) {
    }
    discardPages(surplus[first]->start(), (end - first) * kRegionSize);
    map_.marks.discardRange(surplus[first]->start(), (end - first) * kRegionSize);
  }
  const std::lock_guard lock(mutex_);
  for (Region* region : surplus) region->isZeroed = true;
  cold_.insert(cold_.end(), surplus.begin(), surplus.end());
  std::sort(cold_.begin(), cold_.end(), std::greater());
  ledger_.refund(surplus.size() * kRegionSize);
}

void RegionSpace::releaseHoles(Region& region) {
  std::size_t released = 0;
  const auto discard = [&](Ref first, Ref end) {
    const std::uintptr_t low = alignUp(addressOf(first - kHeaderSize), kPageSize);
    const std::uintptr_t high = alignDown(addressOf(end - kHeaderSize), kPageSize);
    if (low >= high) return;
    discardPages(reinterpret_cast<std::byte*>(low), high - low);
    released += high - low;
  };
  forEachGap(map_.marks, region, discard);
  discard(region.top, region.end() + kHeaderSize);

  const std::lock_guard lock(mutex_);
  Generation& books = generations_[region.generation];
  for (auto& list : books.refillable) std::erase(list, &region);
  ledger_.charge(region.releasedBytes);
  ledger_.refund(released);
  books.releasedBytes += released - region.releasedBytes;
  region.releasedBytes = released;
}

void RegionSpace::recommit(Region& region) {
  ledger_.charge(std::exchange(region.releasedBytes, 0));
}

}  // namespace gcdump::engines
