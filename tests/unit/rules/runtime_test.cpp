// Finalizers, threads, handles and load contexts.
#include "tests/support/scenario.hpp"

namespace gcdump {
namespace {

void addLocal(HeapBuilder& heap, ThreadId thread, MethodId method, ObjectId object) {
  heap.snapshot().roots.add({.kind = RootKind::Stack, .object = object, .thread = thread, .method = method});
}

void queueForFinalization(HeapBuilder& heap, std::size_t size, std::uint64_t finalized) {
  for (const ObjectId lease : heap.objects("Shop.Lease", size)) heap.addRoot(RootKind::FinalizerQueue, lease);
  heap.snapshot().provenance.provide({Fact::Allocations});
  heap.snapshot().history.finalizations = {{heap.type("Shop.Lease"), size + finalized, finalized}};
}

TEST_CASE("a growing finalizer queue is blocked if no finalizer returns, and else a backlog") {
  CHECK(headlines({50, 90}, [](HeapBuilder& heap, std::size_t size) {
          queueForFinalization(heap, size, 7);
        }) == Lines{"leak blocked-finalizer finalizer queue: 90 Shop.Lease"});
  CHECK(headlines({50, 90}, [](HeapBuilder& heap, std::size_t size) {
          queueForFinalization(heap, size, size);
        }) == Lines{"leak finalizer-backlog finalizer queue: 90 Shop.Lease"});
}

TEST_CASE("a finalizer queue that a collection has just filled is no leak") {
  CHECK(headlines({0, 90}, [](HeapBuilder& heap, std::size_t size) {
          queueForFinalization(heap, size, 0);
        }).empty());
}

TEST_CASE("the queue that dotnet-gcdump's collection fills is a backlog only when it is long") {
  const Scenario forced = [](HeapBuilder& heap, std::size_t size) {
    queueForFinalization(heap, size, size);
    heap.snapshot().provenance = {.source = SourceKind::GcDumpFile};
  };
  CHECK(headlines({30, 400}, forced).empty());
  CHECK(headlines({10, 60, 400}, forced).empty());
  // A healthy service on SQLite finalizes thousands of handles between two collections.
  CHECK(headlines({500, 1000, 2000}, forced).empty());
  CHECK(headlines({10'000, 20'000}, forced) ==
        Lines{"warning finalizer-backlog finalizer queue: 20000 Shop.Lease"});
  CHECK(headlines({5000, 10'000, 20'000}, forced) ==
        Lines{"leak finalizer-backlog finalizer queue: 20000 Shop.Lease"});
}

TEST_CASE("a blocked finalizer is found in dumps without stacks") {
  const Scenario stackless = [](HeapBuilder& heap, std::size_t size) {
    queueForFinalization(heap, size, 7);
    heap.snapshot().provenance.facts &= ~(1U << raw(Fact::Stacks));
  };
  CHECK(headlines({50, 90}, stackless) == Lines{"leak blocked-finalizer finalizer queue: 90 Shop.Lease"});
  CHECK(headlines({0, 90}, stackless).empty());
}

TEST_CASE("a finalizer is empty by its IL") {
  constexpr std::uint8_t kNop = 0x00;
  constexpr std::uint8_t kLoadNull = 0x14;
  constexpr std::uint8_t kReturn = 0x2A;
  constexpr std::uint8_t kThrow = 0x7A;
  const auto withIl = [](const std::vector<std::uint8_t>& il) {
    return headlines({3}, [&](HeapBuilder& heap, std::size_t size) {
      const MethodId finalizer = heap.method("Shop.Shape", "Finalize");
      heap.snapshot().methods[finalizer].il = il;
      // Subclasses that inherit it are the same fault.
      for (const std::string type : {"Shop.Shape", "Shop.Circle"}) {
        for (const ObjectId shape : heap.objects(type, size++))
          heap.snapshot().gc.registeredForFinalization.add(shape);
        heap.snapshot().types[heap.type(type)].finalizer = finalizer;
      }
    });
  };
  CHECK(withIl({kNop, kReturn}) == Lines{"warning empty-finalizer Shop.Shape.Finalize: 7 Shop.Circle"});
  CHECK(withIl({kLoadNull, kThrow}).empty());
}

Scenario threadsIn(const std::string& outermostType, const std::string& innermostType) {
  return [=](HeapBuilder& heap, std::size_t size) {
    for (const ObjectId thread : heap.objects("System.Threading.Thread", size)) {
      const ThreadId id = heap.snapshot().threads.add({});
      heap.addRoot(RootKind::StrongHandle, thread);
      addLocal(heap, id, heap.method(innermostType, "Run"), heap.object(innermostType));
      addLocal(heap, id, heap.method(outermostType, "Start"), thread);
    }
  };
}

TEST_CASE("threads are counted by the program's method that they run") {
  CHECK(headlines({5, 35}, threadsIn("System.Threading.Thread", "Shop.Worker")) ==
        Lines{"leak piling-threads threads in Shop.Worker.Run: 35 System.Threading.Thread"});
}

TEST_CASE("threads that work for the members of a leak are a part of it") {
  const auto findings =
      diagnoseSizes({10, 210}, [](HeapBuilder& heap, std::size_t size) {
        const std::vector<ObjectId> clients = heap.objects("Shop.Client", size);
        for (const ObjectId client : clients)
          addLocal(heap, heap.snapshot().threads.add({}), heap.method("Shop.Client", "Watch"), client);
        heap.addStatic("Shop.Registry", "Clients", heap.list("Shop.Client", clients));
      }).findings;
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].holder == "Shop.Registry.Clients");
  CHECK(findings[0].notes.at(0).find("210 threads in Shop.Client.Watch") != std::string::npos);
}

TEST_CASE("the locals of threads that pile up are a part of that finding, however many each has") {
  CHECK(headlines({5, 35}, [](HeapBuilder& heap, std::size_t size) {
          for (const ObjectId thread : heap.objects("System.Threading.Thread", size)) {
            const ThreadId id = heap.snapshot().threads.add({});
            heap.addRoot(RootKind::StrongHandle, thread);
            addLocal(heap, id, heap.method("Shop.Import", "Run"),
                     heap.list("Shop.Row", heap.objects("Shop.Row", 40)));
          }
        }) == Lines{"leak piling-threads threads in Shop.Import.Run: 35 System.Threading.Thread"});
}

TEST_CASE("a busy thread pool and stopping file watchers are no leak") {
  CHECK(headlines({5, 35}, threadsIn("System.Threading.PortableThreadPool.WorkerThread", "Shop.Request"))
            .empty());
  CHECK(
      headlines({5, 300}, threadsIn("System.Threading.Thread", "System.IO.FileSystemWatcher.RunningInstance"))
          .empty());
}

TEST_CASE("weak handles are a leak unless WeakReference objects own them") {
  const bool areOwned = GENERATE(true, false);
  const Lines found = headlines({10, 6000}, [&](HeapBuilder& heap, std::size_t size) {
    for (std::size_t index = 0; index < size; ++index)
      heap.addRoot(RootKind::WeakShortHandle, kNone<ObjectId>);
    if (areOwned) heap.objects("System.WeakReference", size);
  });
  CHECK(found ==
        (areOwned ? Lines{}
                  : Lines{"leak weak-handles handle table: 6000 System.Runtime.InteropServices.GCHandle"}));
}

Scenario unloadingContexts(bool areHeld) {
  return [=](HeapBuilder& heap, std::size_t size) {
    std::vector<ObjectId> types;
    for (const ObjectId context : heap.objects("System.Runtime.Loader.AssemblyLoadContext", size)) {
      heap.setFact(context, FieldFact::Disposed, 1);
      heap.addRoot(RootKind::StrongHandle, context);
      types.push_back(heap.object("System.RuntimeType",
                                  {{"m_keepalive", heap.object("System.Reflection.LoaderAllocator")}}));
    }
    if (areHeld) heap.addStatic("Shop.Plugins", "Types", heap.list("System.Type", types));
  };
}

TEST_CASE("contexts of the program's own class that are on their way out are no finding") {
  const Scenario unloading = [](HeapBuilder& heap, std::size_t size) {
    const TypeId base = heap.type("System.Runtime.Loader.AssemblyLoadContext");
    for (const ObjectId context : heap.objects("Shop.PluginContext", size)) {
      heap.setFact(context, FieldFact::Disposed, 1);
      heap.addRoot(RootKind::StrongHandle, context);
    }
    const TypeId own = heap.type("Shop.PluginContext");
    heap.snapshot().types[own].base = base;
  };
  CHECK(headlines({5}, unloading).empty());
  CHECK(headlines({5, 200}, unloading).empty());
}

TEST_CASE("a load context stays only while something holds its loader") {
  CHECK(headlines({4}, unloadingContexts(true)) ==
        Lines{"leak load-context Shop.Plugins.Types: 4 System.Reflection.LoaderAllocator"});
  CHECK(headlines({4, 200}, unloadingContexts(true)) ==
        Lines{"leak load-context Shop.Plugins.Types: 200 System.Reflection.LoaderAllocator"});
  CHECK(headlines({4, 200}, unloadingContexts(false)).empty());
}

}  // namespace
}  // namespace gcdump
