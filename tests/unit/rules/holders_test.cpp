#include "analyzer/text/type_names.hpp"
#include "tests/support/scenario.hpp"

namespace gcdump {
namespace {

/// Each of two queues gets half of the timers.
void startTimers(HeapBuilder& heap, std::size_t size, bool areDropped, std::size_t queuesInUse = 2) {
  const MethodId callback = heap.method("Shop.Session", "Tick");
  std::vector<ObjectId> queues = heap.objects("System.Threading.TimerQueue", 2);
  for (const ObjectId queue : std::span(queues).first(queuesInUse)) {
    ObjectId next = kNone<ObjectId>;
    for (const ObjectId timer : heap.objects("System.Threading.TimerQueueTimer", size / 2)) {
      heap.set(timer, "_next", std::exchange(next, timer));
      heap.set(timer, "_timerCallback", handlerOf(heap, kNone<ObjectId>, callback));
      heap.set(timer, "_state", heap.object("Shop.Session"));
      if (areDropped)
        heap.snapshot().gc.registeredForFinalization.add(
            heap.object("System.Threading.TimerHolder", {{"_timer", timer}}));
    }
    heap.set(queue, queue == queues[0] ? "_shortTimers" : "_longTimers", next);
  }
  heap.addStatic("System.Threading.TimerQueue", "Instances",
                 heap.array("System.Threading.TimerQueue", queues));
}

TEST_CASE("timers in several lists are one finding that names the callback") {
  const Diagnosis found =
      diagnoseSizes({100, 300}, [](HeapBuilder& heap, std::size_t size) { startTimers(heap, size, false); });
  REQUIRE(headlines(found) == Lines{"leak timer System.Threading.TimerQueue: 300 Shop.Session"});
  CHECK(evidenceOf(found.findings[0]).at(0) ==
        "300 Shop.Session (+200) are held by running timers, to call Shop.Session.Tick.");
}

TEST_CASE("timers leak though the new ones went to another processor's queue") {
  const Lines found =
      headlines({1, 2}, [](HeapBuilder& heap, std::size_t queues) { startTimers(heap, 200, false, queues); });
  CHECK(found == Lines{"leak timer System.Threading.TimerQueue: 200 Shop.Session"});
}

TEST_CASE("timers that a finalizer will stop are no leak") {
  CHECK(headlines({100, 300}, [](HeapBuilder& heap, std::size_t size) { startTimers(heap, size, true); }) ==
        Lines{"warning timer System.Threading.TimerQueue: 300 Shop.Session"});
}

TEST_CASE("a token's free nodes are no leak") {
  const std::string list = GENERATE("Callbacks", "FreeNodeList");
  const Lines found = headlines({200, 400}, [&](HeapBuilder& heap, std::size_t size) {
    ObjectId next = kNone<ObjectId>;
    for (const ObjectId node : heap.objects("System.Threading.CancellationTokenSource.CallbackNode", size)) {
      heap.set(node, "Next", std::exchange(next, node));
      if (list == "FreeNodeList") heap.setFact(node, FieldFact::Expiry, 0);
    }
    heap.addStatic("Shop.Host", "Stopping",
                   heap.object("System.Threading.CancellationTokenSource.Registrations", {{list, next}}));
  });
  CHECK(found.size() == (list == "Callbacks" ? 1 : 0));
}

TEST_CASE("a large collection is a finding only if it grows") {
  const Scenario scenario = [](HeapBuilder& heap, std::size_t size) {
    heap.addStatic("Shop.Log", "All", heap.list("Shop.Order", heap.objects("Shop.Order", size)));
  };
  CHECK(headlines({500}, scenario).empty());
  CHECK(headlines({100, 500}, scenario) == Lines{"leak unbounded-collection Shop.Log.All: 500 Shop.Order"});
}

TEST_CASE("a reused stream that is a little fuller is no leak") {
  const Scenario scenario = [](HeapBuilder& heap, std::size_t size) {
    const ObjectId stream =
        heap.object("System.IO.MemoryStream", {{"_buffer", heap.object("System.Byte[]", 80'000)}});
    heap.setFact(stream, FieldFact::Count, static_cast<std::uint32_t>(size));
    heap.addStatic("Shop.Wire", "Scratch", stream);
  };
  CHECK(headlines({100, 900}, scenario).empty());
  CHECK(headlines({100, 70'000}, scenario) ==
        Lines{"leak growing-buffer Shop.Wire.Scratch: 1 System.IO.MemoryStream"});
}

TEST_CASE("disposed objects") {
  const auto heldIn = [](const std::string& field) {
    return [field](HeapBuilder& heap, std::size_t size) {
      const std::vector<ObjectId> documents = heap.objects("Shop.Document", size);
      for (const ObjectId document : documents) heap.setFact(document, FieldFact::Disposed, 1);
      heap.addStatic("Shop.Editor", field, size == 1 ? documents[0] : heap.list("Shop.Document", documents));
    };
  };
  CHECK(diagnose(seriesOf({5}, heldIn("Open"))).findings.empty());
  CHECK(headlines({50}, heldIn("Open")) == Lines{"leak disposed-rooted Shop.Editor.Open: 50 Shop.Document"});
  CHECK(headlines({50, 50}, heldIn("Open")) ==
        Lines{"warning disposed-rooted Shop.Editor.Open: 50 Shop.Document"});
  CHECK(headlines({5, 50}, heldIn("Open")) ==
        Lines{"leak disposed-rooted Shop.Editor.Open: 50 Shop.Document"});
  CHECK(headlines({1}, heldIn("Last")).empty());
  CHECK(headlines({50}, heldIn("DocumentPool")).empty());
}

TEST_CASE("a suspended method is read from its task's type") {
  CHECK(suspendedMethodOf("System.Runtime.CompilerServices.AsyncTaskMethodBuilder<System.Int32>."
                          "AsyncStateMachineBox<Rpc.Client.<CallAsync>d__1>") == "Rpc.Client.CallAsync");
  CHECK(suspendedMethodOf("AsyncStateMachineBox<System.Int32, <CallAsync>d__1>") == "CallAsync");
  CHECK(suspendedMethodOf("System.Threading.Tasks.Task<System.Int32>").empty());
  CHECK(suspendedMethodOf("StateMachineBox<>").empty());
}

}  // namespace
}  // namespace gcdump
