#include "tests/support/scenario.hpp"

namespace gcdump {
namespace {

void subscribeConnections(HeapBuilder& heap, std::size_t size) {
  heap.addStatic("Chat.Room", "Posted", eventOf(heap, heap.objects("Chat.Connection", size)));
}

TEST_CASE("subscribers are a leak when they grow, a warning in one dump, and nothing when they stay") {
  const Diagnosis grown = diagnoseSizes({10, 40}, subscribeConnections);
  REQUIRE(headlines(grown) == Lines{"leak static-event Chat.Room.Posted: 40 Chat.Connection"});
  CHECK(evidenceOf(grown.findings[0]).at(0) ==
        "40 Chat.Connection (+30) are subscribed through Chat.Connection.OnMessage.");
  CHECK(headlines({40}, subscribeConnections) ==
        Lines{"warning static-event Chat.Room.Posted: 40 Chat.Connection"});
  CHECK(headlines({40, 40}, subscribeConnections).empty());
}

TEST_CASE("an event is static if a static reaches it") {
  const bool isFromStatic = GENERATE(true, false);
  const Lines found = headlines({10, 40}, [&](HeapBuilder& heap, std::size_t size) {
    const ObjectId feed =
        heap.object("Shop.Feed", {{"Changed", eventOf(heap, heap.objects("Shop.Chart", size))}});
    isFromStatic ? heap.addStatic("Shop.App", "Feed", feed) : heap.addRoot(RootKind::Stack, feed);
  });
  CHECK(found == Lines{std::string(isFromStatic ? "leak static" : "leak instance") +
                       "-event Shop.Feed.Changed: 40 Shop.Chart"});
}

TEST_CASE("singletons' subscriptions are no finding") {
  CHECK(headlines({20}, [](HeapBuilder& heap, std::size_t size) {
          std::vector<ObjectId> services;
          for (std::size_t index = 0; index < size; ++index)
            services.push_back(heap.object("Shop.Service" + std::to_string(index)));
          heap.addStatic("Chat.Room", "Posted", eventOf(heap, services));
        }).empty());
}

TEST_CASE("a few subscribers that have another owner are no finding") {
  CHECK(headlines({20}, [](HeapBuilder& heap, std::size_t size) {
          const std::vector<ObjectId> workers = heap.objects("Shop.Worker", size);
          heap.addStatic("Chat.Room", "Posted", eventOf(heap, workers));
          heap.addRoot(RootKind::Stack, heap.list("Shop.Worker", workers));
        }).empty());
}

TEST_CASE("a subscriber's own parts are no other owner") {
  const Lines found = headlines({4}, [](HeapBuilder& heap, std::size_t size) {
    const std::vector<ObjectId> pages = heap.objects("Shop.Page", size);
    for (const ObjectId page : pages) heap.set(page, "Child", heap.object("Shop.Button", {{"Parent", page}}));
    heap.addStatic("Chat.Room", "Posted", eventOf(heap, pages));
  });
  CHECK(found == Lines{"warning static-event Chat.Room.Posted: 4 Shop.Page"});
}

TEST_CASE("static handlers are no leak") {
  const Scenario scenario = [](HeapBuilder& heap, std::size_t size) {
    heap.addStatic("Chat.Room", "Posted", eventOf(heap, std::vector(size, kNone<ObjectId>)));
  };
  CHECK(headlines({200}, scenario).empty());
  CHECK(headlines({100, 200}, scenario) ==
        Lines{"warning repeated-handler Chat.Room.Posted: 201 System.EventHandler"});
}

TEST_CASE("a closure stands for the object that it captured") {
  const Lines found = headlines({10, 40}, [](HeapBuilder& heap, std::size_t size) {
    std::vector<ObjectId> closures = heap.objects("Chat.Connection.<>c__DisplayClass1_0", size);
    for (const ObjectId closure : closures) heap.set(closure, "<>4__this", heap.object("Chat.Connection"));
    heap.addStatic("Chat.Room", "Posted", eventOf(heap, closures));
  });
  CHECK(found == Lines{"leak static-event Chat.Room.Posted: 40 Chat.Connection"});
}

TEST_CASE("one disposed subscriber is a leak, even among healthy ones") {
  const Lines found = headlines({2}, [](HeapBuilder& heap, std::size_t size) {
    const std::vector<ObjectId> connections = heap.objects("Chat.Connection", size);
    heap.setFact(connections[1], FieldFact::Disposed, 1);
    heap.addStatic("Chat.Room", "Posted", eventOf(heap, connections));
  });
  CHECK(found == Lines{"leak static-event Chat.Room.Posted: 2 Chat.Connection"});
}

}  // namespace
}  // namespace gcdump
