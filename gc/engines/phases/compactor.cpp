#include "gc/engines/phases/compactor.hpp"

namespace gcdump::engines {

/// Every marked object of a region must be added, in order.
void Compactor::add(Ref object, Ref destination) {
  std::unique_ptr<Plan>& plan = plans_[heap_.arena.regionIndex(object)];
  if (plan == nullptr) plan = std::make_unique<Plan>();
  if (heap_.map.marks.rankInWord(object) == 0) plan->ranks[spanInRegion(object)] = plan->destinations.size();
  plan->destinations.push_back(destination);
}

void Compactor::planSmall(std::vector<Region*> regions) {
  // Each group ends in a region that is partly empty.
  constexpr std::size_t kFewestInGroup = 8;
  if (regions.empty()) return;
  plans_.resize(heap_.arena.regionCount());
  std::sort(regions.begin(), regions.end());
  groups_.resize(std::clamp<std::size_t>(regions.size() / kFewestInGroup, 1, gang_.size()));
  for (std::size_t index = 0; index < regions.size(); ++index) {
    groups_[index * groups_.size() / regions.size()].regions.push_back(regions[index]);
  }
  gang_.forEach(groups_.size(), [&](std::size_t index) { planGroup(groups_[index]); });
}

void Compactor::planGroup(Group& group) {
  for (const Region* region : group.regions) group.tops.push_back(region->first);
  std::size_t target = 0;
  for (const Region* region : group.regions) {
    heap_.map.marks.forEach(region->first, region->top, [&](Ref object) {
      const std::size_t size = sizeOf(object);
      if (group.tops[target] + size > group.regions[target]->end()) ++target;
      add(object, group.tops[target]);
      group.tops[target] += size;
    });
  }
}

void Compactor::planLarge(std::vector<Ref> pinned, LargeMoves moves) {
  if (heap_.large.objects().empty()) return;
  plans_.resize(heap_.arena.regionCount());
  largeMoves_ = moves;
  std::sort(pinned.begin(), pinned.end());
  Ref next = heap_.large.first();
  for (const auto& [object, size] : heap_.large.objects()) {
    Ref destination = nullptr;
    if (!std::binary_search(pinned.begin(), pinned.end(), object)) {
      destination = moves == LargeMoves::Slide ? next : heap_.large.reserveElsewhere(size);
    }
    if (destination == nullptr) destination = object;
    add(object, destination);
    largeDestinations_.push_back(destination);
    next = destination + size;
  }
}

void Compactor::adjustHeap() {
  std::vector<std::size_t> regions;
  heap_.map.forEachOpenRegion([&](std::size_t region) {
    heap_.arena.clearCards(region);
    if (heap_.map.states()[region].generation() != 0) regions.push_back(region);
  });
  gang_.forEach(regions.size(), [&](std::size_t index) { adjustRegion(regions[index]); });
}

void Compactor::adjustRegion(std::size_t region) const {
  const HeapMap& map = heap_.map;
  const unsigned generation = map.states()[region].generation();
  std::byte* low = heap_.arena.regionStart(region);
  std::byte* high = low + kRegionSize;
  map.forEachOverlapping(map.marks, low, high, [&](Ref object) {
    const Type& type = *typeSlot(object);
    if (!type.has(Type::kHasReferences | Type::kIsCollectible)) return;
    const std::ptrdiff_t shift = destinationOf(object) - object;
    // The next young collection looks up the loader's generation, and clears the card if it is old.
    if (type.has(Type::kIsCollectible)) heap_.arena.setCard(object + shift);
    forEachSlotIn(object, type, sizeOf(object, type), low, high, [&](Ref* slot) {
      if (map.stateOf(*slot).generation() < generation)
        heap_.arena.setCard(reinterpret_cast<Ref>(slot) + shift);
      if (Ref destination = destinationOf(*slot); destination != *slot) *slot = destination;
    });
  });
}

void Compactor::move() {
  gang_.forEach(groups_.size(), [&](std::size_t index) { moveGroup(groups_[index]); });
  if (largeDestinations_.empty()) return;
  heap_.large.move(largeDestinations_,
                   largeMoves_ == LargeMoves::Scatter ? std::optional(kPoison) : std::nullopt);
}

void Compactor::moveGroup(const Group& group) const {
  const Bitmap& marks = heap_.map.marks;
  for (const Region* region : group.regions) {
    const Ref* destination = plans_[heap_.arena.regionIndex(region->first)]->destinations.data();
    marks.forEach(region->first, region->top, [&](Ref object) {
      if (*destination != object) {
        std::memmove(*destination - kHeaderSize, object - kHeaderSize, sizeOf(object));
        marks.clear(object);
        marks.set(*destination);
      }
      ++destination;
    });
  }
  for (std::size_t index = 0; index < group.regions.size(); ++index) {
    Region& region = *group.regions[index];
    heap_.regions.recommit(region);
    region.top = group.tops[index];
    region.liveBytes = region.usedBytes();
  }
}

}  // namespace gcdump::engines
