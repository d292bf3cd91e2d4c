#include "gc/interface/interface.hpp"

#include <cstddef>

#include "gc/interface/libraries.hpp"
#include "gc/interface/vtable_patch.hpp"
#include "tests/support/catch.hpp"

namespace gcdump {

// Outside the anonymous namespace, where the compiler would know every override and call it directly.
struct PatchedCounter {
  virtual int add(int amount) { return total += amount; }
  virtual int read() { return total; }
  virtual ~PatchedCounter() = default;
  int total = 0;
};

TEST_CASE("the declared slots are the runtime's") {
  using gcapi::Collector;
  using gcapi::ExecutionEngine;
  CHECK(slotOf(&Collector::isBackgroundCollectionRunning) == 5);
  CHECK(slotOf(&Collector::nextToFinalize) == 11);
  CHECK(slotOf(&Collector::collect) == 28);
  CHECK(slotOf(&Collector::isContextOfHeap) == 40);
  CHECK(slotOf(&Collector::allocate) == 53);
  CHECK(slotOf(&Collector::walkSurvivors) == 64);
  CHECK(slotOf(&Collector::describeRegions) == 69);
  CHECK(slotOf(&Collector::walkSuspendedHeap) == 87);
  CHECK(slotOf(&ExecutionEngine::enterPreemptiveMode) == 13);
  CHECK(slotOf(&ExecutionEngine::visitAllocationContexts) == 17);
  CHECK(slotOf(&ExecutionEngine::reportSurvivors) == 24);
  CHECK(slotOf(&ExecutionEngine::updateWriteBarrier) == 27);
  CHECK(slotOf(&ExecutionEngine::freeMethodTable) == 31);
}

TEST_CASE("only the interfaces of .NET 9 to 11 are hooked") {
  CHECK(isKnownInterface({5, 5}));
  CHECK(isKnownInterface({5, 9}));
  CHECK(isKnownInterface({5, 3}));
  CHECK_FALSE(isKnownInterface({5, 2}));
  CHECK_FALSE(isKnownInterface({5, 10}));
  CHECK_FALSE(isKnownInterface({6, 5}));
}

TEST_CASE("patches replace single slots of one object, stack, and come off again") {
  PatchedCounter storage;
  PatchedCounter untouched;
  PatchedCounter* volatile counter = &storage;
  {
    static VtablePatch<PatchedCounter>* lower = nullptr;
    static VtablePatch<PatchedCounter>* upper = nullptr;
    VtablePatch<PatchedCounter> first(*counter);
    first.replace(&PatchedCounter::add, [](PatchedCounter*, int amount) {
      return lower->forward(&PatchedCounter::add, 10 * amount);
    });
    VtablePatch<PatchedCounter> second(*counter);
    second.replace(&PatchedCounter::add, [](PatchedCounter*, int amount) {
      return upper->forward(&PatchedCounter::add, amount + 1);
    });
    lower = &first;
    upper = &second;

    CHECK(counter->add(1) == 20);
    CHECK(counter->read() == 20);
    CHECK(untouched.add(1) == 1);
  }
  CHECK(counter->add(1) == 21);
}

}  // namespace gcdump
