#include "gc/history/identity_tracker.hpp"

#include <utility>

#include "gc/runtime/engine.hpp"
#include "gc/runtime/regions.hpp"

namespace gcdump {

/// One heap's share of a collection.
struct IdentityTracker::Walk {
  IdentityTracker& tracker;
  Change change;

  static void visit(std::byte* start, std::byte* end, std::ptrdiff_t shift, void* state, bool, bool) {
    auto& self = *static_cast<Walk*>(state);
    self.tracker.whileFollowing([&] {
      appendSpan(self.change.erased, {toAddress(start + shift), toAddress(end + shift)});
      self.tracker.marks_.visit({toAddress(start), toAddress(end)}, [&](SurvivorRange range) {
        range.start = range.start + shift;
        self.change.added.push_back(range);
      });
    });
  }
};

template <class Step>
void IdentityTracker::whileFollowing(Step&& step) noexcept {
  try {
    if (isFollowing()) step();
  } catch (const std::bad_alloc&) {
    state_ = State::GivenUp;
  }
}

void IdentityTracker::claimed(AddressSpan span) noexcept {
  whileFollowing([&] {
    if (!marks_.overlaps(span)) return;
    const std::lock_guard lock(mutex_);
    appendSpan(change_.erased, span);
  });
}

void IdentityTracker::suspended() noexcept {
  whileFollowing([&] {
    applyChange();
    regions_ = regionsOf(collector_, RegionEnd::Reserved);
    hasYoungMarks_ = std::ranges::any_of(regions_, [&](const Region& region) {
      return region.generation <= Generation::Gen1 && marks_.overlaps({region.start, region.end});
    });
  });
  if (hasGivenUp()) {
    marks_ = {};
    change_ = {};
  }
}

void IdentityTracker::survivorsKnown(void* heap) noexcept {
  whileFollowing([&] {
    const auto condemned = static_cast<Generation>(collector_.condemnedGeneration());
    Walk walk{*this};
    // A few collections after a snapshot its objects have died or grown old, and young ones cost no walk.
    if (condemned != Generation::Gen0 || hasYoungMarks_) {
      collector_.walkSurvivors(heap, Walk::visit, &walk, gcapi::SurvivorWalk::Blocking, -1);
    }
    const std::lock_guard lock(mutex_);
    condemned_ = condemned;
    change_.erased.insert(change_.erased.end(), walk.change.erased.begin(), walk.change.erased.end());
    change_.added.insert(change_.added.end(), walk.change.added.begin(), walk.change.added.end());
  });
}

void IdentityTracker::collectionDone() noexcept {
  whileFollowing([&] {
    // A background collection ends while the program runs, and has moved nothing.
    if (condemned_ == Generation::Unknown) return;
    if (condemned_ == Generation::Gen0 && !hasYoungMarks_) {
      // The survivors may have gone to a region that was free before, and had marks lingering.
      erase(regionsOf(collector_, RegionEnd::Reserved), Generation::Gen1);
    } else {
      erase(regions_, condemned_);
    }
    condemned_ = Generation::Unknown;
    applyChange();
  });
}

void IdentityTracker::snapshotTaken(std::uint32_t sequence,
                                    const HeapLayout& frozenSegmentsAndContexts) noexcept {
  if (state_ == State::Idle) state_ = State::Following;
  whileFollowing([&] {
    std::vector<Region> regions = regionsOf(collector_, RegionEnd::Reserved);
    regions.insert(regions.end(), frozenSegmentsAndContexts.regions.begin(),
                   frozenSegmentsAndContexts.regions.end());
    for (const Region& region : regions) {
      Address next = region.start;
      const auto markUpTo = [&](Address end) {
        if (next < end) change_.added.push_back({next, end - next, sequence, next});
      };
      marks_.visit({region.start, region.end}, [&](const SurvivorRange& older) {
        markUpTo(older.start);
        next = endOf(older);
      });
      markUpTo(region.end);
    }
    applyChange();
    // Threads go on filling their contexts without calling the allocator.
    for (const AllocationContext& context : frozenSegmentsAndContexts.allocationContexts) {
      change_.erased.push_back({context.pointer, context.limit + gcapi::kMinObjectSize});
    }
  });
}

void IdentityTracker::erase(const std::vector<Region>& regions, Generation oldest) {
  for (const Region& region : regions) {
    if (region.generation <= oldest) change_.erased.push_back({region.start, region.end});
  }
}

void IdentityTracker::applyChange() {
  const Change change = std::exchange(change_, {});
  marks_.replace(change.erased, change.added);
  if (marks_.size() > kMaxRanges) state_ = State::GivenUp;
}

}  // namespace gcdump
