#include "gc/engines/phases/collection.hpp"

namespace gcdump::engines {
namespace {

/// How many poisoned regions stay out of use, besides those of the last collection.
constexpr std::size_t kQuarantinedRegions = 16;

unsigned generationAfter(unsigned generation) {
  return std::min(generation + 1, kOldest);
}

}  // namespace

Collection::Collection(Heap& heap, Tracer& tracer, WorkerGang& gang, const CollectionPlan& plan)
    : heap_(heap),
      tracer_(tracer),
      plan_(plan),
      reachability_(heap, tracer, plan.generation),
      compactor_(heap, gang),
      outcome_{.generation = plan.generation},
      workerCount_(gang.size()) {}

CollectionOutcome Collection::run() {
  condemn();
  chooseEvacuation();
  trace();
  if (isFull()) planCompaction();
  reportSurvivors();
  relocate();
  reclaim();
  return std::move(outcome_);
}

template <class Visit>
void Collection::forEachCondemned(Visit&& visit) const {
  for (const auto& regions : condemned_) {
    for (Region* region : regions) visit(*region);
  }
}

template <class Visit>
void Collection::forEachLargeRegion(Visit&& visit) const {
  heap_.map.forEachOpenRegion(Lane::Large, visit);
  heap_.map.forEachOpenRegion(Lane::Pinned, visit);
}

void Collection::condemn() {
  const HeapFigures figures = heap_.figures();
  for (unsigned generation = 0; generation <= plan_.generation; ++generation) {
    outcome_.condemnedBytes[generation] = figures[generation].objectBytes();
    condemned_[generation] = heap_.regions.detach(generation);
  }
  heap_.nursery.reset();
  heap_.regions.shortenQuarantine(kQuarantinedRegions);
  forEachCondemned([&](const Region& region) {
    heap_.map.stateAt(region.first).bits = generationAfter(region.generation) | RegionState::kCondemned;
    heap_.map.marks.clearRange(region.start(), kRegionSize);
    heap_.arena.clearCards(heap_.arena.regionIndex(region.first));
  });
  if (!isFull()) return;
  forEachLargeRegion([&](std::size_t region) {
    heap_.map.stateAt(heap_.arena.regionStart(region)).bits = kOldest | RegionState::kCondemned;
    heap_.arena.clearCards(region);
  });
  heap_.large.clearMarks();
  heap_.pinned.clearMarks();
}

/// A trace cannot stop halfway, so it evacuates only the regions that there is room for should all survive.
void Collection::chooseEvacuation() {
  const std::size_t spare = heap_.regions.spareBytes();
  const std::size_t targets = plan_.generation == 0 ? 1 : 2;
  std::size_t needed = 2 * targets * workerCount_ * kRegionSize;
  forEachCondemned([&](const Region& region) {
    const std::size_t bytes = region.generation == 0 ? region.usedBytes() : region.liveBytes;
    const bool isWanted =
        region.generation < kOldest && (plan_.evacuates[region.generation] || bytes < kRegionSize / 2);
    // A big object that does not fit at the end of a region wastes that end.
    if (!(isWanted || plan_.movesEverything) || needed + bytes + bytes / 2 > spare) return;
    needed += bytes + bytes / 2;
    heap_.map.stateAt(region.first).bits |= RegionState::kEvacuating;
  });
}

void Collection::trace() {
  tracer_.begin();
  if (!isFull()) tracer_.addDirtyCards();
  reachability_.keepRoots();
  reachability_.resolve();
  tracer_.finish();
  for (unsigned generation = 0; generation <= plan_.generation; ++generation) {
    outcome_.survivedBytes[generation] = tracer_.settle(condemned_[generation]);
  }
  if (isFull()) {
    heap_.large.sweep();
    heap_.pinned.sweep();
  }
  outcome_.copiedBytes = tracer_.tally().copiedBytes;
  outcome_.cardReferencesToGen1 = tracer_.tally().cardReferencesToGen1;
  outcome_.withSurvivors = tracer_.tally().filled;
  outcome_.pinnedCount = reachability_.pinned().size();
}

void Collection::planCompaction() {
  const std::size_t denseBytes = kRegionSize / 100 * (plan_.forcesCompaction ? 98 : 85);
  std::vector<Region*> sparse;
  std::size_t footprint = 0;
  std::size_t freeBytes = 0;
  forEachCondemned([&](Region& region) {
    if (region.generation == 0 || region.liveBytes == 0) return;
    footprint += kRegionSize;
    if (region.hasPins || region.liveBytes > denseBytes) return;
    sparse.push_back(&region);
    freeBytes += kRegionSize - region.liveBytes;
  });
  if (plan_.forcesCompaction || freeBytes >= std::max(footprint / 4, kRegionSize))
    compactor_.planSmall(sparse);

  movesLarge_ = plan_.compactsLarge || plan_.movesEverything;
  if (movesLarge_) {
    compactor_.planLarge(reachability_.pinned(), plan_.movesEverything ? Compactor::LargeMoves::Scatter
                                                                       : Compactor::LargeMoves::Slide);
  }
}

void Collection::reportSurvivors() {
  outcome_.isCompacting = outcome_.copiedBytes != 0 || compactor_.hasPlan() || plan_.forcesCompaction;
  SurvivorReport small{outcome_.isCompacting, [&](SurvivorRanges& ranges) { listSurvivors(ranges); }};
  heap_.runtime.reportSurvivors(&small, small.isCompacting);
  if (!isFull()) return;
  SurvivorReport large{false, [&](SurvivorRanges& ranges) { ranges.addUnmoved(heap_.large); }};
  if (!movesLarge_) heap_.runtime.reportLargeSurvivors(&large, gcapi::kLargeGeneration);
  SurvivorReport pinned{false, [&](SurvivorRanges& ranges) { ranges.addUnmoved(heap_.pinned); }};
  heap_.runtime.reportLargeSurvivors(&pinned, gcapi::kPinnedGeneration);
}

void Collection::listSurvivors(SurvivorRanges& ranges) {
  // Marking the old places of the copies for a moment puts them in order.
  const Bitmap& marks = heap_.map.marks;
  tracer_.forEachCopied([&](Ref object) { marks.set(object); });
  forEachCondemned([&](const Region& region) {
    marks.forEach(region.first, region.top, [&](Ref object) {
      Ref current = tracer_.current(object);
      ranges.add(object, sizeOf(current), compactor_.destinationOf(current));
    });
  });
  tracer_.forEachCopied([&](Ref object) { marks.clear(object); });
  if (!movesLarge_) return;
  for (const auto& [object, size] : heap_.large.objects())
    ranges.add(object, size, compactor_.destinationOf(object));
}

void Collection::relocate() {
  reachability_.relocate([&](Ref object) { return compactor_.destinationOf(tracer_.current(object)); });
  if (!compactor_.hasPlan()) return;
  reachability_.relocateSyncBlocks([&](Ref object) { return compactor_.destinationOf(object); });
  compactor_.adjustHeap();
  compactor_.move();
}

void Collection::reclaim() {
  forEachCondemned([&](Region& region) {
    if (region.liveBytes == 0) {
      plan_.movesEverything ? heap_.regions.quarantine(region) : heap_.regions.release(region);
      return;
    }
    if (plan_.movesEverything) {
      heap_.regions.recommit(region);
      forEachGap(heap_.map.marks, region,
                 [](Ref first, Ref end) { std::memset(first - kHeaderSize, kPoison, end - first); });
    }
    heap_.regions.attach(region, generationAfter(region.generation));
    outcome_.withSurvivors.push_back(&region);
  });
  if (isFull()) {
    forEachLargeRegion(
        [&](std::size_t region) { heap_.map.setGeneration(heap_.arena.regionStart(region), kOldest); });
  }
  heap_.runtime.syncBlocksPromoted(kOldest);
}

}  // namespace gcdump::engines
