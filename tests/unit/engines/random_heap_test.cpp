// Random programs, checked against a naive model of their graph.
#include <random>

#include "tests/unit/engines/mock_program.hpp"

namespace gcdump::engines {
namespace {

/// Each object is an array of structs whose first word of data is its id, from 1.
class ModelledProgram : public MockProgram<> {
 public:
  ModelledProgram(unsigned seed, unsigned workers) : MockProgram(quietSettings(workers)), random_(seed) {
    while (runtime.roots.size() < kRootCount)
      root(nullptr, runtime.roots.size() % 50 == 0 ? gcapi::kPinnedRoot : gcapi::RootFlags{});
  }

  std::size_t pick(std::size_t count) { return random_() % count; }

  void mutate(int steps) {
    for (int step = 0; step < steps; ++step) {
      const std::size_t kind = pick(1000);
      const std::uint32_t length = kind == 0 ? 2200 : 1 + pick(kind < 20 ? 200 : 4);
      Ref fresh = allocate(structsType, length);
      idOf(fresh) = edges_.size();
      edges_.emplace_back();
      link(fresh, someObject());
      if (kind % 4 == 0) link(someObject(), someObject());
      if (kind % 8 == 0) runtime.roots[pick(kRootCount)].target = fresh;
      if (kind % 3 != 0) link(someObject(), fresh);
    }
  }

  /// Checks every reachable object's references against the model, and returns the objects by id.
  std::map<std::uint64_t, Ref> reachable() {
    std::map<std::uint64_t, Ref> found;
    std::vector<Ref> stack;
    for (const auto& each : runtime.roots) stack.push_back(each.target);
    std::size_t mismatches = 0;
    while (!stack.empty()) {
      Ref object = stack.back();
      stack.pop_back();
      if (object == nullptr) continue;
      const auto [entry, isNew] = found.emplace(idOf(object), object);
      mismatches += entry->second != object ? 1 : 0;
      if (!isNew) continue;
      for (const auto& [index, id] : edges_.at(idOf(object))) {
        stack.push_back(slotOf(object, index));
        mismatches += (stack.back() == nullptr ? 0 : idOf(stack.back())) != id ? 1 : 0;
      }
    }
    REQUIRE(mismatches == 0);
    return found;
  }

 private:
  static constexpr std::size_t kRootCount = 500;

  static std::uint64_t& idOf(Ref object) { return reinterpret_cast<std::uint64_t*>(object)[2]; }
  static Ref& slotOf(Ref object, std::size_t index) {
    return elementOf(object, index / 3 * 5 + std::array{1, 2, 4}[index % 3]);
  }

  Ref someObject() {
    Ref object = runtime.roots[pick(kRootCount)].target;
    for (int hop = 0; object != nullptr && hop < 12; ++hop) {
      Ref next = slotOf(object, pick(3 * lengthOf(object)));
      if (next != nullptr) object = next;
    }
    return object;
  }

  void link(Ref holder, Ref target) {
    if (holder == nullptr) return;
    const std::size_t index = pick(3 * lengthOf(holder));
    store(slotOf(holder, index), target);
    edges_[idOf(holder)][index] = target == nullptr ? 0 : idOf(target);
  }

  std::mt19937 random_;
  std::vector<std::map<std::size_t, std::uint64_t>> edges_{1};
};

Ref reportedDestination(std::vector<MockRuntime::Move>& moves, Ref object) {
  const auto after = std::ranges::upper_bound(moves, object, {}, &MockRuntime::Move::first);
  return after != moves.begin() && object < after[-1].end ? object + after[-1].shift : nullptr;
}

TEST_CASE("collections keep exactly the reachable graph, and report every move") {
  const unsigned workers = GENERATE(1, 3);
  ModelledProgram program(workers, workers);
  for (const int generation : {0, 0, 1, 0, 2, 1, 1, 2, 0, 2}) {
    program.mutate(2500);
    std::vector<std::pair<std::uint64_t, Ref>> condemned;
    for (const auto& [id, object] : program.reachable()) {
      if (program.engine.isHeapPointer(object, true) &&
          program.generationOf(object) <= unsigned(generation)) {
        condemned.emplace_back(id, object);
      }
    }
    program.collect(generation,
                    generation == 2 && program.pick(3) != 0 ? gcapi::kAggressive : gcapi::kBlocking);

    const auto after = program.reachable();
    std::ranges::sort(program.runtime.survivors, {}, &MockRuntime::Move::first);
    CHECK(std::ranges::all_of(condemned, [&](const auto& entry) {
      return reportedDestination(program.runtime.survivors, entry.second) == after.at(entry.first);
    }));
    if (generation == 2) CHECK(program.objects().size() == after.size());
  }
}

TEST_CASE("background marking loses nothing while the program rewires the graph, and frees what was dead") {
  ModelledProgram program(GENERATE(1, 2), 1);
  Heap& heap = program.engine.heap();
  program.mutate(4000);
  Ref& doomed = program.oldRoot(program.node());
  const gcapi::Handle weak = program.handle(HandleType::WeakShort, std::exchange(doomed, nullptr));
  WorkerGang gang(1);
  Tracer tracer(heap, gang);
  BackgroundMarker marker(heap);
  const auto collectYoung = [&](unsigned generation) {
    heap.nursery.closeSlices(program.runtime);
    for (const Region* region : Collection(heap, tracer, gang, {generation}).run().withSurvivors) {
      marker.noteSurvivors(*region);
    }
  };

  marker.begin();
  Reachability(heap, marker, kOldest).keepRoots();
  for (const unsigned generation : {0, 1, 1}) {
    program.mutate(700);
    marker.drain();
    program.mutate(700);
    marker.queueWrittenPages();
    collectYoung(generation);
  }
  program.mutate(700);
  collectYoung(0);
  Reachability last(heap, marker, kOldest);
  marker.queueWrittenPages();
  last.keepRoots();
  last.resolve();
  marker.sweep();

  CHECK(program.fault().empty());
  CHECK_FALSE(program.reachable().empty());
  CHECK(*weak == nullptr);
}

}  // namespace
}  // namespace gcdump::engines
