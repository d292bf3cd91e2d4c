#include <map>
#include <optional>
#include <random>

#include "gc/interface/engine.hpp"
#include "gc/recorder/history/identity_tracker.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/recorder/fake.hpp"

namespace gcdump {
namespace {

/// A toy heap that knows each object's true identity. Its regions straddle the tracker's chunks.
class ToyHeap {
 public:
  using Identity = std::optional<std::pair<std::uint32_t, Address>>;

  explicit ToyHeap(unsigned seed) : random_(seed) {
    collector_.state = this;
    collector_.on(&gcapi::Collector::condemnedGeneration, [](ToyHeap& heap) { return heap.condemned_; });
    collector_.on(&gcapi::Collector::describeRegions, [](ToyHeap&, gcapi::RegionVisitor visit, void* state) {
      for (int generation = 0; generation <= gcapi::kMaxGeneration; ++generation) {
        auto* start = toPointer<std::byte>(cell(generation, 0));
        visit(state, generation, start, start, toPointer<std::byte>(cell(generation, kCells)));
      }
    });
    collector_.on(&gcapi::Collector::walkSurvivors, [](ToyHeap& heap, void*, gcapi::SurvivorVisitor visit,
                                                       void* state, gcapi::SurvivorWalk, int) {
      ++heap.walks;
      for (const auto& [from, to] : heap.moves_) {
        auto* start = toPointer<std::byte>(from);
        visit(start, start + kCellSize, static_cast<std::ptrdiff_t>(to - from), state, true, false);
      }
    });
  }

  void allocate(unsigned generation) {
    const Address address = freeCell(generation);
    objects_[address] = std::nullopt;
    tracker.claimed({address, address + kCellSize});
  }

  /// As in a background collection, of which the tracker hears nothing.
  void sweepSilently() {
    std::erase_if(objects_, [&](const auto&) { return random_() % 3 == 0; });
  }

  void collect(unsigned condemned) {
    tracker.suspended();
    condemned_ = condemned;
    const auto young = objects_.lower_bound(cell(condemned, kCells));
    const std::map<Address, Identity> candidates(objects_.begin(), young);
    objects_.erase(objects_.begin(), young);
    moves_.clear();
    for (const auto& [from, identity] : candidates) {
      if (random_() % 2 == 0) continue;
      const unsigned generation = (from - cell(0, 0)) / (kCells * kCellSize);
      moves_[from] = freeCell(std::min(generation + 1, 2U));
      objects_[moves_[from]] = identity;
    }
    tracker.survivorsKnown(nullptr);
    tracker.collectionDone();
  }

  /// Returns how many objects the tracker has wrong.
  std::size_t snapshot() {
    tracker.suspended();
    const std::vector<SurvivorRange> ranges = tracker.survivors();
    std::size_t wrong = 0;
    ++sequence_;
    for (auto& [address, identity] : objects_) {
      const auto range = std::ranges::upper_bound(ranges, address, {}, endOf);
      Identity tracked;
      if (range != ranges.end() && range->start <= address) {
        tracked = {range->firstSeen, range->firstAddress + (address - range->start)};
      }
      wrong += tracked != identity ? 1 : 0;
      if (!identity) identity = {sequence_, address};
    }
    tracker.snapshotTaken(sequence_, {});
    return wrong;
  }

 private:
  static constexpr std::uint64_t kCells = 600;
  static constexpr std::uint64_t kCellSize = 3000;

  static Address cell(unsigned generation, std::uint64_t index) {
    return Address{0x7f00'0000'0000} + (generation * kCells + index) * kCellSize;
  }

  Address freeCell(unsigned generation) {
    while (true) {
      const Address address = cell(generation, random_() % kCells);
      if (!objects_.contains(address)) return address;
    }
  }

  std::mt19937 random_;
  Fake<gcapi::Collector, ToyHeap> collector_;
  std::map<Address, Identity> objects_;
  std::map<Address, Address> moves_;
  unsigned condemned_ = 0;
  std::uint32_t sequence_ = 0;

 public:
  IdentityTracker tracker{*collector_};
  int walks = 0;
};

TEST_CASE("objects keep their identity through moves, silent deaths and reuse of their memory") {
  const unsigned seed = GENERATE(range(0U, 10U));
  ToyHeap heap(seed);
  std::mt19937 random(seed);
  for (int step = 0; step < 100; ++step) {
    for (int object = 0; object < 40; ++object) heap.allocate(object % 8 == 0 ? 2 : 0);
    if (random() % 4 == 0) heap.sweepSilently();
    if (random() % 5 == 0) REQUIRE(heap.snapshot() == 0);
    if (step % 3 == 0 || random() % 2 == 0) heap.collect(step % 12 == 0 ? 2 : random() % 2);
  }
  CHECK(heap.snapshot() == 0);
}

TEST_CASE("no survivors are walked before the first snapshot, nor in young collections once all are old") {
  ToyHeap heap(1);
  heap.allocate(0);
  heap.collect(2);
  CHECK(heap.walks == 0);

  heap.snapshot();
  heap.collect(0);
  heap.collect(1);
  heap.collect(1);
  CHECK(heap.walks == 3);
  heap.collect(0);
  CHECK(heap.walks == 3);
}

TEST_CASE("a collection that shatters the heap is given up on as it runs, sooner in a small container") {
  struct Heap {
    IdentityTracker* tracker = nullptr;
    std::size_t followed = 0;
  } heap;
  static constexpr std::size_t kSurvivors = 50'000;
  static constexpr Address kStart{1 << 30};
  Fake<gcapi::Collector, Heap> collector;
  collector.state = &heap;
  collector.on(&gcapi::Collector::condemnedGeneration, [](Heap&) { return 2U; });
  collector.on(&gcapi::Collector::describeRegions, [](Heap&, gcapi::RegionVisitor visit, void* state) {
    auto* start = toPointer<std::byte>(kStart);
    visit(state, 2, start, start, start + 48 * kSurvivors);
  });
  collector.on(&gcapi::Collector::walkSurvivors,
               [](Heap& self, void*, gcapi::SurvivorVisitor visit, void* state, gcapi::SurvivorWalk, int) {
                 for (; self.followed < kSurvivors && self.tracker->isFollowing(); ++self.followed) {
                   auto* start = toPointer<std::byte>(kStart + 48 * self.followed);
                   visit(start, start + 24, 0, state, false, false);
                 }
               });
  IdentityTracker tracker(*collector);
  heap.tracker = &tracker;
  const bool isConfined = GENERATE(false, true);
  tracker.fitInto(isConfined ? 1'250'000 : UINT64_MAX);
  tracker.snapshotTaken(1, {});

  tracker.suspended();
  tracker.survivorsKnown(nullptr);
  tracker.collectionDone();
  tracker.suspended();
  CHECK(tracker.hasGivenUp() == isConfined);
  CHECK((heap.followed < kSurvivors / 4) == isConfined);
  CHECK(tracker.survivors().size() == (isConfined ? 0 : kSurvivors));
}

TEST_CASE("ranges are cut where erased, and joined where they were neighbours all along") {
  const auto at = [](std::uint64_t offset) { return Address{(1 << 20) - 100} + offset; };
  RangeMap map;
  map.replace({}, {{at(200), 100, 1, Address{1200}}, {at(0), 200, 1, Address{1000}}});
  REQUIRE(map.ranges().size() == 1);

  map.replace({{at(150), at(170)}, {at(50), at(160)}, {at(60), at(70)}}, {{at(60), 8, 2, Address{5000}}});
  std::vector<std::array<std::uint64_t, 3>> found;
  for (const SurvivorRange& range : map.ranges()) {
    found.push_back({range.start - at(0), range.size, raw(range.firstAddress)});
  }
  CHECK(found == decltype(found){{0, 50, 1000}, {60, 8, 5000}, {170, 130, 1170}});
  CHECK_FALSE(map.overlaps({at(68), at(170)}));
  CHECK(map.overlaps({at(68), at(171)}));
}

}  // namespace
}  // namespace gcdump
