#include <sys/mman.h>

#include <array>
#include <deque>

#include "gc/interface/engine.hpp"
#include "gc/recorder/history/allocation_sampler.hpp"
#include "gc/recorder/history/finalization_counter.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/recorder/fake.hpp"

namespace gcdump {
namespace {

using ToyType = std::array<std::uint64_t, 8>;

struct ToyObject {
  std::uint32_t padding = 0;
  std::uint32_t header = 0;
  const ToyType* type = nullptr;
  unsigned generation = 0;

  gcapi::Object* get() { return reinterpret_cast<gcapi::Object*>(&type); }
  static ToyObject& at(gcapi::Object* object) { return *toPointer<ToyObject>(toAddress(object) - 8); }
};

struct GenerationOracle : Fake<gcapi::Collector, int> {
  GenerationOracle() {
    state = &questions;
    on(&gcapi::Collector::generationOf, [](int& asked, gcapi::Object* object) {
      ++asked;
      return ToyObject::at(object).generation;
    });
  }
  int questions = 0;
};

TEST_CASE("a sample gets the type that its object is given after the allocator returns") {
  const ToyType type{1};
  std::array<ToyObject, 3> objects;
  AllocationSampler sampler;
  for (std::size_t index = 0; index < objects.size(); ++index) {
    sampler.allocated(objects[index].get(), 100'000 + index, true);
    objects[index].type = &type;
  }
  GenerationOracle collector;
  sampler.suspended(*collector);

  REQUIRE(sampler.sites().sites().size() == 1);
  const auto& [key, tally] = *sampler.sites().sites().begin();
  CHECK(key.type.methodTable == toAddress(&type));
  CHECK(tally.count == 3);
  CHECK(tally.smallestSize == 100'000);
  CHECK(tally.largestSize == 100'002);
  CHECK(sampler.objects().size() == 3);
}

/// Its handles are slots, which the test clears or moves as a collection would.
struct ToyHandles : Fake<gcapi::HandleManager, std::deque<gcapi::Object*>> {
  using Slots = std::deque<gcapi::Object*>;
  ToyHandles() {
    state = &slots;
    on(&gcapi::HandleManager::createGlobal,
       [](Slots& all, gcapi::Object* object, gcapi::HandleType) { return &all.emplace_back(object); });
    on(&gcapi::HandleManager::store,
       [](Slots&, gcapi::Handle handle, gcapi::Object* object) { *handle = object; });
  }
  Slots slots;
};

TEST_CASE("with handles, samples follow their objects, and the handles of dead ones are used again") {
  const ToyType type{1};
  ToyObject lasting{.type = &type};
  ToyObject moved{.type = &type};
  ToyObject passing{.type = &type};
  ToyHandles handles;
  GenerationOracle collector;
  AllocationSampler sampler;
  sampler.useHandles(*handles);
  sampler.allocated(lasting.get(), 100'000, true);
  for (int collection = 0; collection < 200; ++collection) {
    for (int index = 0; index < 100; ++index) sampler.allocated(passing.get(), 100'000, true);
    sampler.suspended(*collector);
    std::ranges::replace(handles.slots, passing.get(), nullptr);
    std::ranges::replace(handles.slots, lasting.get(), moved.get());
  }
  sampler.snapshotStarts(1);

  std::vector<gcapi::Object*> alive;
  sampler.objects().visit([&](const SampledObjects::Entry& entry) { alive.push_back(entry.object); });
  CHECK(alive == std::vector{moved.get()});
  CHECK(handles.slots.size() < 2000);
}

TEST_CASE("young collections pass over old samples, and dead samples are forgotten") {
  const SiteTable::Site site{};
  std::array<ToyObject, 3> objects{{{.generation = 0}, {.generation = 1}, {.generation = 2}}};
  SampledObjects sampled;
  for (ToyObject& object : objects) sampled.add({object.get(), &site});
  GenerationOracle collector;
  sampled.file(*collector);

  std::vector<gcapi::Object*> seen;
  sampled.scan(1, [&](gcapi::Object** slot) { seen.push_back(std::exchange(*slot, nullptr)); });
  CHECK(seen == std::vector{objects[0].get(), objects[1].get()});
  CHECK(sampled.size() == 1);
  sampled.file(*collector);
  CHECK(collector.questions == 3);
}

TEST_CASE("the number of sampled objects is bounded, but no large one is let go") {
  const SiteTable::Site small{};
  const SiteTable::Site large{{.isLarge = true}, {}};
  ToyObject object;
  SampledObjects sampled;
  for (int index = 0; index < 300'000; ++index)
    sampled.add({object.get(), index % 1000 == 0 ? &large : &small});
  int largeOnes = 0;
  sampled.visit([&](const SampledObjects::Entry& entry) { largeOnes += entry.site == &large ? 1 : 0; });
  CHECK(largeOnes == 300);
  CHECK(sampled.size() < 3 * SampledObjects::kAllowance);
}

TEST_CASE("pruning bounds the sites, and keeps those in use and the total of the LOH") {
  SiteTable table;
  const auto* used = &table.count({.type = {Address{8}}}, 24);
  constexpr std::uint64_t kSites = 6 * SiteTable::kAllowance;
  for (std::uint64_t index = 0; index < kSites; ++index) {
    if (table.needsPruning()) table.prune({used});
    table.count({.type = {Address{16 + index}, index}, .isLarge = index % 2 == 0}, 100'000);
  }
  std::uint64_t large = 0;
  for (const auto& site : table.sites()) large += site.first.isLarge ? site.second.count : 0;
  CHECK(large == kSites / 2);
  CHECK(table.sites().size() <= 2 * SiteTable::kAllowance + SiteTable::kPlacesKept + 2);
  CHECK(table.sites().at({.type = {Address{8}}}).bytes == 24);
}

TEST_CASE("pruning keeps how much each place allocated") {
  SiteTable table;
  const CallStack place = {Address{1}, Address{2}, Address{3}, Address{4}};
  for (std::uint64_t caller = 0; caller < 100; ++caller) {
    CallStack stack = place;
    stack.push_back(Address{100 + caller});
    table.count({.type = {Address{8}}, .stack = stack}, 24, 3);
    if (caller % 10 == 9) table.prune({});
  }
  REQUIRE(table.sites().size() == 1);
  CHECK(table.sites().at({.type = {Address{8}}, .stack = place}).weight == 300);
}

TEST_CASE("a sample weighs what was skipped, and is dated by the work before it") {
  const ToyType type{1};
  std::array<ToyObject, 2> objects{{{.type = &type}, {.type = &type}}};
  AllocationSampler sampler;
  sampler.allocated(objects[0].get(), 10 * 8192, true);
  sampler.snapshotStarts(1);
  sampler.allocated(objects[1].get(), 20 * 8192, true);
  GenerationOracle collector;
  sampler.suspended(*collector);

  std::vector<std::pair<std::uint64_t, std::uint64_t>> births;
  sampler.objects().visit(
      [&](const SampledObjects::Entry& entry) { births.emplace_back(entry.birth.work, entry.birth.weight); });
  CHECK(births == decltype(births){{10, 10}, {30, 20}});
  REQUIRE(sampler.snapshots().size() == 1);
  CHECK(sampler.snapshots().back().work == 10);
}

TEST_CASE("every call is sampled in a quiet program, and about a thousand per CPU second in a busy one") {
  const auto samplesInLastSecond = [](std::int64_t callsPerSecond) {
    std::int64_t call = 0;
    SamplePacer pacer([&] { return SamplePacer::Duration(call * 1'000'000 / callsPerSecond); });
    int samples = 0;
    for (; call < 20 * callsPerSecond; call += 1 + pacer.callsToSkip())
      samples += call >= 19 * callsPerSecond ? 1 : 0;
    return samples;
  };
  CHECK(samplesInLastSecond(500) == 500);
  CHECK(samplesInLastSecond(1'000'000) > 800);
  CHECK(samplesInLastSecond(1'000'000) < 1200);
}

TEST_CASE("a landmark falls when its type is replaced or unmapped") {
  auto* type =
      static_cast<ToyType*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  *type = {7};
  ToyObject object{.type = type};
  const auto landmark = TypeLandmark::of(object.get());
  const Address returnAddress = toAddress(type) + 8;
  const auto call = [&] { return callsBefore({&returnAddress, 1}).at(0); };
  CHECK((landmark.stillStands() && call() == 7));
  *type = {8};
  CHECK((!landmark.stillStands() && call() == 8));
  munmap(type, 4096);
  CHECK((!landmark.stillStands() && call() == 0));
}

TEST_CASE("finalizations are counted by type over more threads than ledgers, without the suppressed ones") {
  const std::array<ToyType, 2> types{{{1}, {2}}};
  std::array<ToyObject, 300> objects;
  FinalizationCounter counter;
  for (std::size_t index = 0; index < objects.size(); ++index) {
    counter.allocated(objects[index].get(), &objects[index / 2]);
    objects[index].type = &types[index % 3 == 0 ? 0 : 1];
  }
  counter.suspended();
  objects[3].header = 0x4000'0000;
  counter.finalizing(objects[0].get());
  counter.finalizing(objects[3].get());

  FinalizationCounter::Counts sum;
  for (const auto& counts : counter.counts()) {
    if (counts.type.methodTable != toAddress(types.data())) continue;
    sum.allocated += counts.allocated;
    sum.finalized += counts.finalized;
  }
  CHECK(sum.allocated == 100);
  CHECK(sum.finalized == 1);
}

}  // namespace
}  // namespace gcdump
