#include "gc/engines/generational/policy.hpp"

namespace gcdump::engines {
namespace {

constexpr std::size_t kLeastGen0Budget = 8 * kMiB;
constexpr std::size_t kMostGen0Budget = 256 * kMiB;
constexpr std::size_t kLeastGen1Budget = 2 * kMiB;
constexpr std::size_t kLeastGen2Budget = 8 * kMiB;
constexpr std::size_t kLeastLargeBudget = 8 * kMiB;
/// Below this, marking gen2 takes about as long as the two pauses would.
constexpr std::size_t kSmallestBackgroundHeap = 16 * kMiB;
/// Above this survival rate, regions are promoted as they are.
constexpr double kDenseSurvival = 0.7;

std::size_t growthSince(std::size_t before, std::size_t now) {
  return now - std::min(before, now);
}

double shareOf(std::size_t part, std::size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

Policy::Policy(Heap& heap, const Settings& settings)
    : heap_(heap),
      settings_(settings),
      gen1Budget_(kLeastGen1Budget),
      gen2Budget_(kLeastGen2Budget),
      largeBudget_(kLeastLargeBudget) {
  adaptGen0(0);
}

std::size_t Policy::budget(unsigned generation) const {
  const std::array<std::size_t, 4> budgets{gen0Budget_, gen1Budget_, gen2Budget_, largeBudget_};
  return budgets[std::min<std::size_t>(generation, budgets.size() - 1)];
}

double Policy::spent(unsigned generation) const {
  const RegionSpace& regions = heap_.regions;
  std::size_t bytes = 0;
  if (generation == 0) {
    bytes = heap_.nursery.bytesSinceReset();
  } else if (generation == 1) {
    bytes = regions.occupancy(1).bytes;
  } else if (generation == kOldest) {
    bytes = std::max(growthSince(gen2BytesAfterFull_, regions.occupancy(kOldest).objectBytes()),
                     growthSince(gen2FootprintAfterFull_, regions.footprint(kOldest)));
  } else {
    bytes = growthSince(largeBytesAfterFull_, heap_.largeBytes());
  }
  return shareOf(bytes, budget(generation));
}

bool Policy::isLargeOverBudget(std::size_t size, std::size_t multiple) const {
  const std::size_t growth = growthSince(largeBytesAfterFull_, heap_.largeBytes());
  return growth + size > largeBudget_ * multiple && growth > largeBudget_ / 8;
}

unsigned Policy::dueGeneration() const {
  if (spent(kOldest) >= 1) return kOldest;
  // Cards that lead to gen1 are scanned at every collection until gen1 is promoted. Passing one reference
  // costs about as much as tracing this many bytes.
  constexpr std::size_t kBytesPerCardReference = 16;
  const bool areCardsWasted = idleCardReferences_ * kBytesPerCardReference > heap_.regions.footprint(1);
  return spent(1) >= 1 || areCardsWasted ? 1 : 0;
}

CollectionPlan Policy::plan(unsigned generation) const {
  return {.generation = generation,
          .evacuates = {survival_[0] < kDenseSurvival,
                        survival_[1] < kDenseSurvival || heap_.regions.hasHolesToFill(kOldest)},
          .forcesCompaction = generation == kOldest && isMemoryTight()};
}

bool Policy::suitsBackground() const {
  return heap_.regions.occupancy(kOldest).objectBytes() >= kSmallestBackgroundHeap && !isGen2Fragmented_ &&
         !isMemoryTight();
}

bool Policy::isMemoryTight() const {
  const std::size_t limit = heap_.ledger.limit();
  return heap_.regions.spareBytes() < std::min(limit, settings_.memory.physical) / 8 ||
         (memoryInUse_ > settings_.memory.physical / 10 * 9 &&
          heap_.ledger.committed() > settings_.memory.physical / 10);
}

std::size_t Policy::roomToGrow() const {
  const std::size_t onMachine =
      std::max(growthSince(memoryInUse_, settings_.memory.physical), settings_.memory.physical / 16);
  return std::max(std::min(heap_.regions.spareBytes(), onMachine), 4 * kRegionSize);
}

void Policy::adaptGen0(std::size_t survivedBytes) {
  // A larger gen0 gives objects time to die, and a smaller one stays in the cache. It grows until about a
  // sixteenth survives, but stays a small part of the heap.
  const std::size_t heapBytes = heap_.regions.footprint(kOldest) + heap_.largeBytes();
  const std::size_t most = std::clamp(heapBytes / 4, 2 * kLeastGen0Budget, kMostGen0Budget);
  const std::size_t wanted = std::clamp(16 * survivedBytes, kLeastGen0Budget, most);
  const std::size_t adapted = std::max((gen0Budget_ + wanted) / 2, kLeastGen0Budget);
  gen0Budget_ = std::min(settings_.gen0Budget != 0 ? settings_.gen0Budget : adapted, roomToGrow() / 4);
  if (settings_.stressInterval != 0) gen0Budget_ = settings_.stressInterval;
}

void Policy::noteCollection(const CollectionOutcome& outcome) {
  for (unsigned generation = 0; generation <= std::min(outcome.generation, 1U); ++generation) {
    if (outcome.condemnedBytes[generation] < kRegionSize / 4) continue;
    survival_[generation] = shareOf(outcome.survivedBytes[generation], outcome.condemnedBytes[generation]);
  }
  adaptGen0(outcome.survivedBytes[0]);
  if (outcome.generation == 0) {
    idleCardReferences_ += outcome.cardReferencesToGen1;
  } else {
    // Room for several collections' survivors, so that they too have time to die.
    idleCardReferences_ = 0;
    gen1Budget_ =
        std::max(std::min<std::size_t>(4 * outcome.survivedBytes[0], gen0Budget_), kLeastGen1Budget);
  }
  expectedCopies_ = std::max(outcome.copiedBytes, expectedCopies_ / 4 * 3);
  if (outcome.generation == kOldest) expectedCopies_ = std::min<std::size_t>(expectedCopies_, gen0Budget_);
  heap_.regions.setWarmReserve(expectedCopies_ < kRegionSize / 4 ? 0 : expectedCopies_ + kRegionSize);
}

void Policy::noteFullCollection(std::size_t oldBytesBefore) {
  const std::size_t small = heap_.regions.occupancy(kOldest).objectBytes();
  const std::size_t large = heap_.largeBytes();
  gen2BytesAfterFull_ = small;
  gen2FootprintAfterFull_ = heap_.regions.footprint(kOldest);
  largeBytesAfterFull_ = large;
  isGen2Fragmented_ = gen2FootprintAfterFull_ > 2 * small + 4 * kLeastGen2Budget;

  // The heap may double after a collection that freed nothing, and grow by a third after a fruitful one.
  const double survival = std::min(shareOf(small + large, oldBytesBefore), 1.0);
  const double growth = std::max(survival * survival * survival, 1.0 / 3);
  const auto budgetFor = [&](std::size_t bytes, std::size_t least) {
    const auto wanted = static_cast<std::size_t>(growth * static_cast<double>(bytes));
    return std::min(std::max(wanted, least), roomToGrow() / 2);
  };
  gen2Budget_ = budgetFor(small, kLeastGen2Budget);
  // Sweeping large objects means marking the small ones too.
  largeBudget_ = budgetFor(std::max(large, small / 2), kLeastLargeBudget);
}

}  // namespace gcdump::engines
