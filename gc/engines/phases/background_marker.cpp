#include "gc/engines/phases/background_marker.hpp"

namespace gcdump::engines {
namespace {

constexpr std::size_t kPagesPerRegion = kRegionSize >> Arena::kWatchShift;

}  // namespace

void BackgroundMarker::begin() {
  markedBytes_.assign(heap_.arena.laneSize() >> kRegionShift, 0);
  heap_.map.isMarkingInBackground = true;
  // Survivors in the holes of an old region would make all its objects count as live.
  heap_.regions.stopRefilling(kOldest);
  heap_.arena.startWatchingWrites(heap_.runtime);
  for (const Region* region : heap_.regions.regionsOf(1)) noteSurvivors(*region);
}

void BackgroundMarker::noteSurvivors(const Region& region) {
  std::memset(&heap_.arena.watchAt(region.start()), 0xFF, kPagesPerRegion);
  if (region.generation != kOldest) return;
  heap_.map.backgroundMarks.copyRange(heap_.map.marks, region.start(), kRegionSize);
  markedBytes_[heap_.arena.regionIndex(region.first)] = region.liveBytes;
}

std::size_t BackgroundMarker::queueWrittenPages() {
  heap_.map.forEachOpenRegion([&](std::size_t region) {
    std::byte* start = heap_.arena.regionStart(region);
    const bool isYoungest = loadShared(heap_.arena.generationAt(start)) == 0;
    std::uint8_t* bytes = &heap_.arena.watchAt(start);
    for (std::size_t first = 0; first < kPagesPerRegion; first += kWord) {
      auto& word = *reinterpret_cast<std::uint64_t*>(bytes + first);
      if (loadShared(word) == 0) continue;
      std::uint64_t written = std::atomic_ref(word).exchange(0);
      for (std::size_t page = first; written != 0 && !isYoungest; ++page, written >>= 8) {
        if ((written & 0xFF) != 0) pages_.push_back(start + page * kPageSize);
      }
    }
  });
  return pages_.size();
}

bool BackgroundMarker::isLive(Ref object) const {
  return !heap_.arena.contains(object) || heap_.arena.generationAt(object) != kOldest ||
         heap_.map.backgroundMarks.test(object);
}

void BackgroundMarker::keep(Ref object) {
  if (isLive(object)) return;
  // The program sets marks for the large objects that it allocates.
  const bool isSmall = heap_.arena.isSmall(object);
  if (!heap_.map.backgroundMarks.claim(object, !isSmall)) return;
  const std::size_t size = sizeOf(object);
  if (isSmall) markedBytes_[heap_.arena.regionIndex(object)] += size;
  if (size > Slice::kStep && typeSlot(object)->has(Type::kHasReferences)) {
    slices_.push_back({object, object, object + size});
  } else {
    scanPart(object, object, object + size);
  }
}

void BackgroundMarker::visit(Ref* slot) {
  Ref target = loadShared(*slot);
  if (!isLive(target)) candidates_.push_back(target);
}

void BackgroundMarker::scanPart(Ref object, std::byte* low, std::byte* high) {
  // A large object has no type for a moment after its allocation. What is stored in it later is watched, and
  // so is a collectible type.
  const Type* type = loadShared(typeSlot(object));
  if (type == nullptr) return;
  if (type->has(Type::kIsCollectible) && object >= low) {
    Ref loader = heap_.loaderOf(object);
    visit(&loader);
  }
  forEachSlotIn(object, *type, sizeOf(object, *type), low, high, [&](Ref* slot) { visit(slot); });
}

void BackgroundMarker::revisit(std::byte* page) {
  // A young collection may have freed the region since the page was queued.
  const HeapMap& map = heap_.map;
  const unsigned generation = loadShared(heap_.arena.generationAt(page));
  if (generation == 0) return;
  map.forEachOverlapping(generation == kOldest ? map.backgroundMarks : map.marks, page, page + kPageSize,
                         [&](Ref object) { scanPart(object, page, page + kPageSize); });
}

bool BackgroundMarker::mark(const std::atomic<unsigned>& interrupt) {
  constexpr std::size_t kBatch = 32;
  while (interrupt.load(std::memory_order_relaxed) == 0) {
    if (!candidates_.empty()) {
      std::array<Ref, kBatch> batch{};
      std::size_t count = 0;
      for (; count < kBatch && !candidates_.empty(); candidates_.pop_back()) {
        batch[count++] = candidates_.back();
        __builtin_prefetch(candidates_.back());
      }
      for (std::size_t index = 0; index < count; ++index) keep(batch[index]);
    } else if (!slices_.empty()) {
      const Slice step = Slice::takeStep(slices_);
      scanPart(step.object, step.low, step.high);
    } else if (!pages_.empty()) {
      revisit(pages_.back());
      pages_.pop_back();
    } else {
      return true;
    }
  }
  return false;
}

void BackgroundMarker::drain() {
  const std::atomic<unsigned> never = 0;
  mark(never);
}

void BackgroundMarker::sweep() {
  HeapMap& map = heap_.map;
  Arena::stopWatchingWrites(heap_.runtime);
  map.isMarkingInBackground = false;
  for (const Region* region : heap_.regions.regionsOf(1)) {
    map.backgroundMarks.copyRange(map.marks, region->start(), kRegionSize);
  }
  std::swap(map.marks, map.backgroundMarks);

  for (Region* region : heap_.regions.detach(kOldest)) {
    region->liveBytes = markedBytes_[heap_.arena.regionIndex(region->first)];
    if (region->liveBytes == 0) {
      heap_.regions.release(*region);
    } else {
      heap_.regions.attach(*region, kOldest);
    }
  }
  heap_.large.sweep();
  heap_.pinned.sweep();
}

void BackgroundMarker::discardOldMarks() const {
  for (unsigned lane = 0; lane < kLaneCount; ++lane) {
    heap_.map.backgroundMarks.discardRange(heap_.arena.startOf(Lane{lane}), heap_.map.extent(Lane{lane}));
  }
}

}  // namespace gcdump::engines
