#include "gc/engines/generational/policy.hpp"

#include <cmath>

namespace gcdump::engines {
namespace {

constexpr std::size_t kLeastGen0Budget = 8 * kMiB;
constexpr std::size_t kMostGen0Budget = 256 * kMiB;
constexpr std::size_t kLeastGen1Budget = 2 * kMiB;
constexpr std::size_t kLeastGen2Budget = 12 * kMiB;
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
    : heap_(heap), settings_(settings), gen1Budget_(kLeastGen1Budget), gen2Budget_(kLeastGen2Budget) {
  adaptGen0(0);
}

std::size_t Policy::budget(unsigned generation) const {
  if (generation == 0) return gen0Budget_;
  return generation == 1 ? gen1Budget_ : gen2Budget_;
}

std::size_t Policy::oldGrowth() const {
  return gen2Growth_ + growthSince(largeBytesAfterFull_, heap_.largeBytes());
}

double Policy::spent(unsigned generation) const {
  if (generation == 0) return shareOf(heap_.nursery.bytesSinceReset(), gen0Budget_);
  return generation == 1 ? shareOf(heap_.regions.occupancy(1).bytes, gen1Budget_)
                         : shareOf(oldGrowth(), gen2Budget_);
}

bool Policy::wouldOverspend(std::size_t size, std::size_t multiple) const {
  // However large the object, there must be something that a collection could free.
  const std::size_t growth = oldGrowth();
  return growth + size > gen2Budget_ * multiple && growth > gen2Budget_ / 2;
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
  // A small gen0 stays in the cache. A larger one pays only for the survivors that would have died in it,
  // which are those that die in gen1. It grows until they are about a sixteenth of it.
  const auto shortLived = static_cast<std::size_t>(static_cast<double>(survivedBytes) * (1 - survival_[1]));
  const std::size_t heapBytes = heap_.regions.footprint(kOldest) + heap_.largeBytes();
  const std::size_t most = std::clamp(heapBytes / 4, 2 * kLeastGen0Budget, kMostGen0Budget);
  const std::size_t wanted = std::clamp(16 * shortLived, kLeastGen0Budget, most);
  const std::size_t adapted = std::max((gen0Budget_ + wanted) / 2, kLeastGen0Budget);
  gen0Budget_ = std::min({settings_.gen0Budget != 0 ? settings_.gen0Budget : adapted,
                          settings_.mostGen0Budget, roomToGrow() / 4});
  if (settings_.stressInterval != 0) gen0Budget_ = settings_.stressInterval;
}

void Policy::noteCollection(const CollectionOutcome& outcome) {
  for (unsigned generation = 0; generation <= std::min(outcome.generation, 1U); ++generation) {
    if (outcome.condemnedBytes[generation] < kRegionSize / 4) continue;
    const double share = shareOf(outcome.survivedBytes[generation], outcome.condemnedBytes[generation]);
    survival_[generation] = std::min(share, 1.0);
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
  recentCopies_ = std::min(std::max(outcome.copiedBytes, recentCopies_ / 4 * 3), gen0Budget_ + gen1Budget_);
  gen2Growth_ = std::max(growthSince(gen2BytesAfterFull_, heap_.regions.occupancy(kOldest).objectBytes()),
                         growthSince(gen2FootprintAfterFull_, heap_.regions.footprint(kOldest)));
}

void Policy::noteFullCollection(std::size_t oldBytesBefore) {
  gen2BytesAfterFull_ = heap_.regions.occupancy(kOldest).objectBytes();
  gen2FootprintAfterFull_ = heap_.regions.footprint(kOldest);
  largeBytesAfterFull_ = heap_.largeBytes();
  gen2Growth_ = 0;
  isGen2Fragmented_ = gen2FootprintAfterFull_ > 2 * gen2BytesAfterFull_ + 4 * kLeastGen2Budget;

  // A heap of steady size gets to grow by 40% between collections. One that is being built up gets 150%.
  const std::size_t oldBytes = gen2BytesAfterFull_ + largeBytesAfterFull_;
  const double growth =
      std::lerp(0.4, 1.5, std::clamp((shareOf(oldBytes, oldBytesBefore) - 0.7) / 0.15, 0.0, 1.0));
  const auto wanted = static_cast<std::size_t>(growth * static_cast<double>(oldBytes));
  gen2Budget_ = std::min(std::max(wanted, kLeastGen2Budget), roomToGrow() / 2);
}

}  // namespace gcdump::engines
