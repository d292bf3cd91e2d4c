#include "gc/engines/phases/tracer.hpp"

namespace gcdump::engines {

Tracer::Tracer(Heap& heap, WorkerGang& gang) : heap_(heap), gang_(gang) {
  while (workers_.size() < gang.size()) workers_.emplace_back(heap, pool_);
}

void Tracer::begin() {
  tally_ = {};
  dirtyRegions_.clear();
  nextDirty_ = 0;
  for (TraceWorker& worker : workers_) worker.begin();
}

void Tracer::addDirtyCards() {
  constexpr std::size_t kBundleSize = std::size_t{1} << Arena::kBundleShift;
  for (unsigned lane = 0; lane < kLaneCount; ++lane) {
    std::byte* start = heap_.arena.startOf(Lane{lane});
    std::byte* end = start + heap_.map.extent(Lane{lane});
    for (std::byte* bundle = start; bundle < end; bundle += kBundleSize) {
      if (std::exchange(heap_.arena.bundleAt(bundle), 0) == 0) continue;
      for (std::byte* region = bundle; region < bundle + kBundleSize; region += kRegionSize) {
        const RegionState state = heap_.map.stateAt(region);
        if (state.generation() == 0 || state.has(RegionState::kCondemned)) continue;
        dirtyRegions_.push_back(heap_.arena.regionIndex(region));
      }
    }
  }
}

bool Tracer::isLive(Ref object) const {
  const RegionState state = heap_.map.stateOf(object);
  if (!state.has(RegionState::kCondemned) || heap_.map.marks.test(object)) return true;
  return state.has(RegionState::kEvacuating) && copyOf(typeSlot(object)) != nullptr;
}

Ref Tracer::current(Ref object) const {
  if (!heap_.map.stateOf(object).has(RegionState::kEvacuating)) return object;
  Ref copy = copyOf(typeSlot(object));
  return copy != nullptr ? copy : object;
}

void Tracer::pin(Ref object) {
  if (!heap_.map.stateOf(object).has(RegionState::kCondemned)) return;
  RegionState& state = heap_.map.stateAt(object);
  const std::uint8_t bits = state.bits | RegionState::kHasPins;
  state.bits = bits & ~RegionState::kEvacuating;
  keep(object);
  state.bits = bits;
}

bool Tracer::scanNextCards(TraceWorker& worker) {
  const std::size_t index = nextDirty_++;
  if (index >= dirtyRegions_.size()) return false;
  worker.scanCards(dirtyRegions_[index]);
  return true;
}

void Tracer::drain() {
  // Most traces end before another thread could have woken up.
  constexpr std::size_t kSoloReferences = 2000;
  constexpr std::size_t kSoloRegions = 16;
  TraceWorker& first = workers_.front();
  const bool isAlone = workers_.size() == 1;
  for (std::size_t regions = 0; first.drain(isAlone ? SIZE_MAX : kSoloReferences); ++regions) {
    if (!isAlone && regions == kSoloRegions) break;
    if (!scanNextCards(first)) return;
  }
  drainTogether();
}

void Tracer::drainTogether() {
  pool_.open();
  gang_.run([&](unsigned index) {
    if (index != 0 && !pool_.join()) return;
    TraceWorker& worker = workers_[index];
    worker.setShared(true);
    do {
      worker.drain();
    } while (scanNextCards(worker) || worker.refill());
    worker.setShared(false);
  });
}

void Tracer::finish() {
  for (TraceWorker& worker : workers_) worker.finish(tally_);
}

std::size_t Tracer::settle(const std::vector<Region*>& condemned) {
  std::size_t survived = 0;
  for (Region* region : condemned) {
    const std::size_t index = heap_.arena.regionIndex(region->first);
    std::size_t copied = 0;
    region->liveBytes = 0;
    region->hasPins = heap_.map.stateAt(region->first).has(RegionState::kHasPins);
    for (TraceWorker& worker : workers_) {
      region->liveBytes += worker.takeMarkedBytes(index);
      copied += worker.takeCopiedBytes(index);
    }
    tally_.copiedBytes += copied;
    survived += region->liveBytes + copied;
  }
  return survived;
}

}  // namespace gcdump::engines
