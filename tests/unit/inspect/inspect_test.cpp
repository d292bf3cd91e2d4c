#include "analyzer/graph/lookup.hpp"
#include "analyzer/inspect/gcroot_report.hpp"
#include "analyzer/inspect/stat_report.hpp"
#include "analyzer/inspect/verification.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/heap_builder.hpp"

namespace gcdump {
namespace {

std::string gcroot(const Heap& heap, ObjectId object, const RootSearch& search = {},
                   std::uint64_t offset = 0) {
  return gcrootReport(heap, heap.snapshot().addressOf(object) + offset, search, Format::Text, {});
}

TEST_CASE("addresses are taken as people paste them") {
  for (const char* text : {"7fde100ffa28", "0x7FDE100FFA28", "00007fde`100ffa28", " 0X00007fde100ffa28\r"}) {
    CHECK(parseAddress(text) == Address{0x7fde100ffa28});
  }
  for (const char* text : {"", "0x", "order", "-1", "11112222333344445"})
    CHECK_THROWS_WITH(parseAddress(text), ContainsSubstring("not an address"));
}

TEST_CASE("type names are taken as people type them") {
  HeapBuilder builder;
  const std::string name = "System.Collections.Generic.Dictionary<System.String, Shop.Cart.Line>";
  const TypeId dictionary = builder.type(name);
  builder.objects(name, 1);
  builder.objects("Shop.Cart.Line", 1);
  const Heap heap(builder.build());
  for (const char* text : {"Dictionary<string,Line>", "Dictionary",
                           "System.Collections.Generic.Dictionary<System.String,Shop.Cart+Line>"}) {
    CHECK(typesNamed(heap, text) == std::vector{dictionary});
  }
  CHECK(typesNamed(heap, "cart+line").size() == 1);
  CHECK_THROWS_WITH(typesNamed(heap, "Other.Line"), ContainsSubstring("no object of type"));
  CHECK_THROWS_WITH(typesNamed(heap, "Shop.Cart.Lien"), ContainsSubstring("Did you mean Shop.Cart.Line?"));
}

TEST_CASE("gcroot names every field, prefers a static and folds a chain") {
  HeapBuilder builder;
  const ObjectId order = builder.object("Shop.Order");
  ObjectId node = builder.object("Shop.Node", {{"<Order>k__BackingField", order}});
  for (int count = 0; count < 5000; ++count) node = builder.object("Shop.Node", {{"_next", node}});
  builder.addRoot(RootKind::Stack, order);
  builder.addStatic("Shop.Store", "Queues", builder.list("Shop.Node", {kNone<ObjectId>, node}));
  const ObjectId garbage = builder.object("Shop.Order");
  const Heap heap(builder.build());
  CHECK(gcroot(heap, order, {}, 8) == R"(7f0000000008 is an interior address, 8 bytes into its object.
Shop.Order 7f0000000000, 24 bytes, gen2
  static Shop.Store.Queues   List<Node> 7f000001d4f0
    ._items[1]               Node 7f000001d4d8
    ._next* (5,000 hops)     Node 7f0000000018
    .Order                   Shop.Order 7f0000000000
)");
  CHECK_THAT(gcroot(heap, garbage), ContainsSubstring("It is garbage"));
  CHECK_THROWS_WITH(gcroot(heap, garbage, {}, 1000), ContainsSubstring("outside the managed heap"));
}

TEST_CASE("gcroot takes a conservative root only where no other leads, and marks it") {
  HeapBuilder builder;
  const ObjectId queued = builder.object("Shop.Order");
  const ObjectId stale = builder.object("Shop.Cart");
  for (const ObjectId object : {queued, stale})
    builder.snapshot().roots.add({.kind = RootKind::Stack, .object = object, .isConservative = true});
  builder.addRoot(RootKind::FinalizerQueue, builder.object("Shop.Lease", {{"_order", queued}}));
  const Heap heap(builder.build());
  CHECK_THAT(gcroot(heap, queued),
             ContainsSubstring("finalizer queue") && !ContainsSubstring("conservative"));
  CHECK_THAT(gcroot(heap, stale), ContainsSubstring("stack (conservative)"));
}

TEST_CASE("Of two conservative roots, that in the outer frame has the path, however long it is") {
  HeapBuilder builder;
  const ObjectId order = builder.object("Shop.Order");
  const ObjectId stale = builder.object("Shop.Cart", {{"_order", order}});
  const ObjectId store = builder.object("Shop.Store", {{"_orders", builder.list("Shop.Order", {order})}});
  for (const auto& [object, slot] :
       {std::pair(order, 0), std::pair(stale, 0x7100), std::pair(store, 0x7800)}) {
    builder.snapshot().roots.add(
        {.kind = RootKind::Stack, .object = object, .slot = Address{} + slot, .isConservative = true});
  }
  CHECK_THAT(gcroot(Heap(builder.build()), order), ContainsSubstring("._orders"));
}

TEST_CASE("gcroot --all lists who must let go, and not what only points back") {
  HeapBuilder builder;
  const ObjectId buffer = builder.object("App.Buffer");
  const ObjectId session = builder.object("App.Session", {{"_buffer", buffer}});
  builder.set(buffer, "_owner", session);
  builder.addStatic(
      "App.Main", "Server",
      builder.object("App.Server", {{"_open", builder.list("App.Session", {session})}, {"_last", session}}));
  builder.addRoot(RootKind::Stack, session);
  builder.addRoot(RootKind::WeakShortHandle, session);
  builder.object("App.Garbage", {{"_session", session}});
  const Heap heap(builder.build());
  const auto holderNames = [&](const RootSearch& search) {
    std::vector<std::string> names;
    for (const HeldBy& held : holdersOf(heap, buffer, search).paths) names.push_back(held.holder);
    return names;
  };
  CHECK(holderNames({.findsAll = true}) ==
        std::vector<std::string>{"stack", "App.Server._last", "App.Server._open"});
  CHECK(holderNames({.findsAll = true, .skipsStacks = true}).size() == 2);
  CHECK(holdersOf(heap, buffer, {.findsAll = true, .limit = 1}).omitted == 2);
}

TEST_CASE("gcroot --no-stacks does not count stacks among the holders past its limit") {
  HeapBuilder builder;
  const ObjectId session = builder.object("App.Session");
  builder.addStatic("App.Main", "Last", session);
  builder.addRoot(RootKind::Stack, builder.object("App.Request", {{"_session", session}}));
  CHECK_THAT(gcroot(Heap(builder.build()), session, {.findsAll = true, .skipsStacks = true, .limit = 1}),
             ContainsSubstring("It has one holder."));
}

TEST_CASE("stat counts garbage apart") {
  HeapBuilder builder;
  builder.addStatic("App.Main", "Items", builder.array("App.Item", builder.objects("App.Item", 3)));
  builder.objects("App.Item", 2);
  CHECK(statReport(Heap(builder.build()), 0, Format::Text, {}) ==
        R"(Live heap 120 B in 4 objects. Garbage, not listed: 48 B in 2 objects.

Count  Bytes  Type
    3     72  App.Item
    1     48  App.Item[]
)");
}

TEST_CASE("verify wants the card of every old-to-young reference") {
  HeapBuilder builder;
  const ObjectId old = builder.object("App.Item[]", 100);
  builder.startRegion(Generation::Gen0);
  builder.setElement(old, 30, builder.object("App.Item"));
  Snapshot snapshot = builder.build();
  snapshot.gc.dirtyCards.add(snapshot.addressOf(old));
  CHECK(verifySnapshot(snapshot).problems ==
        std::vector<std::string>{"App.Item[] 7f0000000000 in gen2 refers through [30] to App.Item "
                                 "7f1000000000 in gen0, but card 7f0000000100 is not set"});
  snapshot.gc.dirtyCards.add(snapshot.addressOf(old) + kCardSize);
  CHECK(verifySnapshot(snapshot).isSound());
  snapshot.gc.regions[0].end = snapshot.gc.regions[0].end - 64;
  CHECK_THAT(verifySnapshot(snapshot).problems.at(0), ContainsSubstring("does not lie inside one region"));
}

TEST_CASE("verify takes any card of an object for a slot whose field is unknown") {
  HeapBuilder builder;
  const ObjectId old = builder.object("App.Wide");
  builder.startRegion(Generation::Gen0);
  builder.set(old, "_last", builder.object("App.Item"));
  Type& wide = builder.snapshot().types[builder.type("App.Wide")];
  wide.baseSize = 2 * kCardSize;
  wide.slots = {kNone<FieldId>};
  Snapshot snapshot = builder.build();
  CHECK(verifySnapshot(snapshot).problemCount == 1);
  snapshot.gc.dirtyCards.add(snapshot.addressOf(old) + kCardSize);
  CHECK(verifySnapshot(snapshot).isSound());
}

}  // namespace
}  // namespace gcdump
