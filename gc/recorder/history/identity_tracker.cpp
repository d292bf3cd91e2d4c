#include "gc/recorder/history/identity_tracker.hpp"

#include <utility>

#include "gc/interface/engine.hpp"
#include "gc/interface/regions.hpp"

namespace gcdump {

/// One heap's share of a collection.
struct IdentityTracker::Walk {
  static constexpr std::size_t kBatch = 4096;

  IdentityTracker& tracker;
  Change change;

  static void visit(std::byte* start, std::byte* end, std::ptrdiff_t shift, void* state, bool, bool) {
    auto& self = *static_cast<Walk*>(state);
    self.tracker.whileFollowing([&] {
      Change& batch = self.change;
      const std::size_t known = batch.added.size();
      self.tracker.marks_.visit({toAddress(start), toAddress(end)}, [&](SurvivorRange range) {
        range.start = range.start + shift;
        batch.added.push_back(range);
      });
      // What stays in its place and has no marks leaves nothing to wipe.
      if (shift != 0 || batch.added.size() != known) {
        appendSpan(batch.erased, {toAddress(start + shift), toAddress(end + shift)});
      }
      if (batch.erased.size() + batch.added.size() >= kBatch) self.tracker.merge(batch);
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

void IdentityTracker::fitInto(std::uint64_t bytes) {
  maxRanges_ = std::min(kMaxRanges, bytes / kPeakBytesPerRange);
  if (mostRanges_ > maxRanges_) state_ = State::GivenUp;
}

void IdentityTracker::noteRanges(std::size_t count) {
  if (count > mostRanges_) mostRanges_ = count;
  if (count > maxRanges_) state_ = State::GivenUp;
}

void IdentityTracker::claimed(AddressSpan span) noexcept {
  whileFollowing([&] {
    if (!marks_.overlaps(span)) return;
    const std::lock_guard lock(mutex_);
    appendSpan(change_.erased, span);
    noteRanges(change_.erased.size() / 2);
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
    mostRanges_ = 0;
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
    merge(walk.change);
    const std::lock_guard lock(mutex_);
    condemned_ = condemned;
  });
}

/// One collection can cut a heap into any number of ranges, so the limit is checked while it runs.
void IdentityTracker::merge(Change& part) {
  const std::lock_guard lock(mutex_);
  change_.erased.insert(change_.erased.end(), part.erased.begin(), part.erased.end());
  change_.added.insert(change_.added.end(), part.added.begin(), part.added.end());
  part.erased.clear();
  part.added.clear();
  // A span is half the size of a range.
  noteRanges(std::max(change_.added.size(), change_.erased.size() / 2));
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
  noteRanges(marks_.size());
}

}  // namespace gcdump
