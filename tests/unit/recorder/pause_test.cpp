#include "gc/recorder/snapshot/pause.hpp"

#include <future>

#include "gc/recorder/snapshot/settle.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/recorder/fake.hpp"

namespace gcdump {
namespace {

using gcapi::Collector;
using gcapi::ExecutionEngine;

/// A runtime and a collector that write down what is done to them.
struct MockEngine {
  MockEngine() {
    runtime.state = collector.state = this;
    runtime.on(&ExecutionEngine::suspend,
               [](MockEngine& self, gcapi::SuspendReason) { self.log += "suspend "; });
    runtime.on(&ExecutionEngine::restart, [](MockEngine& self, bool) { self.log += "restart "; });
    runtime.on(&ExecutionEngine::enterPreemptiveMode, [](MockEngine& self) {
      self.preemptive.set_value();
      return true;
    });
    runtime.on(&ExecutionEngine::enterCooperativeMode, [](MockEngine& self) { self.log += "cooperative "; });
    collector.on(&Collector::isBackgroundCollectionRunning, [](MockEngine& self) {
      const char state = self.background.front();
      if (self.background.size() > 1) self.background.erase(0, 1);
      return state == '#';
    });
    collector.on(&Collector::waitForBackgroundCollectionUpTo, [](MockEngine& self, int) {
      if (self.log.size() < 100) self.log += "wait ";
      return gcapi::kOk;
    });
    collector.on(&Collector::nextToFinalize, [](MockEngine& self) -> gcapi::Object* {
      self.log += "dequeue ";
      return nullptr;
    });
    collector.on(&Collector::latencyMode, [](MockEngine& self) { return self.latency; });
    collector.on(&Collector::readyFinalizerCount, [](MockEngine& self) { return self.readyFinalizers; });
    collector.on(&Collector::collect, [](MockEngine& self, int, bool, int) {
      self.log += "collect ";
      return gcapi::kOk;
    });
  }

  RunningEngine get() { return {*runtime, *collector, *handles}; }

  Fake<ExecutionEngine, MockEngine> runtime;
  Fake<Collector, MockEngine> collector;
  Fake<gcapi::HandleManager, MockEngine> handles;
  std::string log;
  std::string background = ".";  ///< Answers in turn, with '#' for running.
  std::promise<void> preemptive;
  gcapi::LatencyMode latency = gcapi::LatencyMode::Interactive;
  std::size_t readyFinalizers = 0;
};

const auto kSoon = std::chrono::milliseconds(20);

TEST_CASE("a pause waits out a background collection, and steps back from one that began meanwhile") {
  MockEngine engine;
  Layer layer(engine.get());
  engine.background = "#.##..";
  {
    const Pause pause(layer, Deadline::max());
    CHECK(engine.log == "wait suspend restart wait suspend ");
  }
  CHECK(engine.log.ends_with("suspend restart "));
}

TEST_CASE("a pause gives up on a background collection that does not end") {
  MockEngine engine;
  Layer layer(engine.get());
  engine.background = "#";
  CHECK_THROWS_WITH(Pause(layer, deadlineIn(kSoon)), ContainsSubstring("background collection"));
  CHECK_THAT(engine.log, !ContainsSubstring("suspend"));
}

TEST_CASE("a scan of stacks takes the threads of every heap, and only then") {
  MockEngine engine;
  engine.collector.on(&Collector::isContextOfHeap,
                      [](MockEngine&, gcapi::AllocationContext*, int) { return false; });
  engine.runtime.on(&ExecutionEngine::scanRoots, [](MockEngine& self, gcapi::RootVisitor visit, int condemned,
                                                    int oldest, gcapi::ScanContext* context) {
    auto* object = toPointer<gcapi::Object>(Address{0x1000});
    if (condemned < oldest && self.collector->isContextOfHeap(nullptr, 0))
      visit(&object, context, gcapi::kPinnedRoot);
  });
  Layer layer(engine.get());

  const std::vector<StackRoot> roots = layer.scanStacks();
  REQUIRE(roots.size() == 1);
  CHECK((roots[0].object == Address{0x1000} && roots[0].isPinned && !roots[0].isInterior));
  CHECK_FALSE(engine.collector->isContextOfHeap(nullptr, 0));
}

TEST_CASE("the finalizer thread waits at a closed gate in preemptive mode") {
  MockEngine engine;
  Layer layer(engine.get());
  FinalizerGate::Hold hold = layer.finalizer.close();
  std::thread finalizer([&] { engine.collector->nextToFinalize(); });
  engine.preemptive.get_future().wait();
  CHECK(engine.log.empty());
  hold.reset();
  finalizer.join();
  CHECK(engine.log == "cooperative dequeue ");
}

TEST_CASE("settling") {
  MockEngine engine;
  Layer layer(engine.get());
  SECTION("stops when a collection leaves nothing to finalize") {
    CHECK(settle(layer, Deadline::max()).empty());
    CHECK(engine.log == "collect ");
  }
  SECTION("gives up on a finalizer that is stuck") {
    engine.readyFinalizers = 1;
    CHECK_THAT(settle(layer, deadlineIn(kSoon)), ContainsSubstring("did not settle"));
  }
  SECTION("spares a no-GC region") {
    engine.latency = gcapi::LatencyMode::NoGcRegion;
    CHECK_THAT(settle(layer, Deadline::max()), ContainsSubstring("no-GC region"));
    CHECK(engine.log.empty());
  }
}

}  // namespace
}  // namespace gcdump
