#include "analyzer/growth/growth.hpp"

#include <functional>

#include "analyzer/growth/identity.hpp"
#include "analyzer/report/findings_report.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/heap_builder.hpp"
#include "tests/support/scratch.hpp"

namespace gcdump {
namespace {

using Scene = std::function<void(HeapBuilder&, std::size_t)>;

Series seriesOf(const std::vector<std::size_t>& sizes, const Scene& scene) {
  std::vector<Heap> heaps;
  for (const std::size_t size : sizes) {
    HeapBuilder builder;
    scene(builder, size);
    heaps.emplace_back(builder.build());
  }
  return Series::of(std::move(heaps));
}

std::vector<Finding> growthOver(const std::vector<std::size_t>& sizes, const Scene& scene) {
  std::vector<Finding> findings;
  for (Growth& growth : findGrowth(seriesOf(sizes, scene))) findings.push_back(std::move(growth.finding));
  return findings;
}

std::vector<ObjectId> orders(HeapBuilder& heap, std::size_t count) {
  std::vector<ObjectId> made(count);
  for (ObjectId& order : made) {
    order = heap.object("Shop.Order", {{"_note", heap.object("System.String", 21)},
                                       {"_lines", heap.list("Shop.Line", heap.objects("Shop.Line", 2))}});
  }
  return made;
}

void listOfOrders(HeapBuilder& heap, std::size_t size) {
  heap.addStatic("Shop.Store", "Orders", heap.list("Shop.Order", orders(heap, size)));
}

TEST_CASE("one bug is one finding, however many types it drags along") {
  CHECK(findingsText(growthOver({10, 60, 110}, listOfOrders)) ==
        R"(1. leak  growth  Shop.Store.Orders   +20.8 kB, retains 22.9 kB
   110 Shop.Order (+100) pile up here.
     static Shop.Store.Orders   List<Order>
       ._items[*]               Shop.Order x110, e.g. 7f00000000b0
   It grew in every interval: 10 -> 60 -> 110.
   Take objects out of this holder when their work is done, or give it a limit.
)");
}

TEST_CASE("growth must show in every interval") {
  CHECK(growthOver({10, 200, 200}, listOfOrders).empty());
  CHECK(growthOver({10, 200, 150, 300}, listOfOrders).empty());
  CHECK(growthOver({400, 403, 409}, listOfOrders).empty());
  CHECK(growthOver({100, 100}, listOfOrders).empty());
}

TEST_CASE("two dumps say how sure they are") {
  CHECK(growthOver({100, 200}, listOfOrders).at(0).confidence == Confidence::Medium);
  const Finding jitter = growthOver({2000, 2030}, listOfOrders).at(0);
  CHECK(jitter.confidence == Confidence::Low);
  CHECK(jitter.severity == Severity::Warning);
}

TEST_CASE("a list that is entered from both ends is one finding") {
  const auto findings = growthOver({20, 200}, [](HeapBuilder& heap, std::size_t size) {
    const std::vector<ObjectId> nodes = heap.objects("App.Node", size);
    for (std::size_t index = 1; index < size; ++index) {
      heap.set(nodes[index - 1], "_next", nodes[index]);
      heap.set(nodes[index], "_previous", nodes[index - 1]);
    }
    heap.addStatic("App.Main", "Log",
                   heap.object("App.Log", {{"_tail", nodes.back()}, {"_head", nodes.front()}}));
  });
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].holder == "App.Log._head");
  CHECK(findings[0].count == 200);
  CHECK(findings[0].bytes == 200 * 24);
  CHECK(findings[0].path.back().edge == "._head._next*");
}

TEST_CASE("two lists of one type are joined only if they are linked") {
  const bool areLinked = GENERATE(false, true);
  const auto findings = growthOver({20, 200}, [&](HeapBuilder& heap, std::size_t size) {
    const std::vector<ObjectId> nodes = heap.objects("App.Node", size);
    for (std::size_t index = 1; index < size; ++index) {
      if (index == size / 2 && !areLinked) continue;
      heap.set(nodes[index - 1], "Newer", nodes[index]);
      heap.set(nodes[index], "Older", nodes[index - 1]);
    }
    heap.addStatic("App.Main", "First", nodes.front());
    heap.addStatic("App.Main", "Last", nodes.back());
  });
  CHECK(findings.size() == (areLinked ? 1 : 2));
}

TEST_CASE("the parts of objects that appeared once are no pile, though the last of them came late") {
  CHECK(growthOver({0, 24, 25}, [](HeapBuilder& heap, std::size_t ready) {
          const std::vector<ObjectId> watchers = heap.objects("App.Watcher", ready == 0 ? 0 : 25);
          for (std::size_t index = 0; index < ready; ++index)
            heap.set(watchers[index], "_paths", heap.list("App.Path", heap.objects("App.Path", 1)));
          heap.addStatic("App.Main", "Watchers", heap.list("App.Watcher", watchers));
        }).empty());
}

TEST_CASE("a buffer that only gets longer is found") {
  const auto findings = growthOver({100'000, 200'000, 400'000}, [](HeapBuilder& heap, std::size_t size) {
    heap.addStatic("App.Main", "Log",
                   heap.object("App.Log", {{"_bytes", heap.object("System.Byte[]", size)}}));
  });
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].holder == "App.Log._bytes");
  CHECK(findings[0].bytesGrowth == 300'000);
}

TEST_CASE("a pile inside the framework is named after the program's field and type") {
  const auto findings = growthOver({5, 105}, [](HeapBuilder& heap, std::size_t size) {
    ObjectId next = kNone<ObjectId>;
    for (const ObjectId state : heap.objects("App.Job", size))
      next = heap.object("System.Waiter", {{"Next", next}, {"State", state}});
    heap.addStatic("App.Main", "Gate", heap.object("System.Gate", {{"m_head", next}}));
  });
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].holder == "App.Main.Gate");
  CHECK(findings[0].type == "App.Job");
  CHECK(findings[0].evidence.at(0) ==
        "105 App.Job (+100) pile up in its Gate.m_head, held by Waiter objects.");
}

TEST_CASE("objects that only moved to another holder are no growth") {
  CHECK(growthOver({10, 190}, [](HeapBuilder& heap, std::size_t size) {
          heap.addStatic("Shop.Store", "Paid", heap.list("Shop.Order", orders(heap, size)));
          heap.addStatic("Shop.Store", "Open", heap.list("Shop.Order", orders(heap, 200 - size)));
        }).empty());
}

TEST_CASE("a leak inside each of a few more owners is blamed on the owners' field") {
  const auto findings = growthOver({1, 2}, [](HeapBuilder& heap, std::size_t step) {
    std::vector<ObjectId> rooms(20 + step);
    for (ObjectId& room : rooms)
      room = heap.object("Chat.Room",
                         {{"_history", heap.list("Chat.Post", heap.objects("Chat.Post", step * step * 10))}});
    heap.addStatic("Chat.Server", "Rooms", heap.list("Chat.Room", rooms));
  });
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].holder == "Chat.Room._history");
}

TEST_CASE("two holders of the same objects are one finding that says what each fix frees") {
  const auto findings = growthOver({10, 110}, [](HeapBuilder& heap, std::size_t size) {
    const std::vector<ObjectId> shared = orders(heap, size);
    heap.addStatic("Shop.Store", "Orders", heap.list("Shop.Order", shared));
    heap.addStatic("Shop.Audit", "Seen", heap.list("Shop.Order", shared));
  });
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].sharedWith == std::vector<std::string>{"Shop.Audit.Seen"});
  CHECK(findings[0].bytesFreedAlone == 24 + 24 + 110 * 8);
  CHECK(findings[0].bytesFreedTogether == findings[0].bytesFreedAlone + 110 * 200);
}

TEST_CASE("the framework's caches may warm up") {
  CHECK(growthOver({0, 500}, [](HeapBuilder& heap, std::size_t size) {
          heap.addStatic("System.Text.RegularExpressions.RegexCache", "s_cache",
                         heap.list("System.Regex", heap.objects("System.Regex", size)));
        }).empty());
}

TEST_CASE("nothing is concluded from an incomplete dump or from two programs") {
  CHECK(growthOver({10, 500}, [](HeapBuilder& heap, std::size_t size) {
          listOfOrders(heap, size);
          heap.snapshot().provenance.isIncomplete = size == 10;
        }).empty());
  const Series unrelated = seriesOf({10, 500}, [](HeapBuilder& heap, std::size_t size) {
    heap.snapshot().process.program = "App" + std::to_string(size);
  });
  CHECK_FALSE(unrelated.isComparable);
  CHECK_THAT(unrelated.warnings.at(0), ContainsSubstring("unrelated programs"));
}

TEST_CASE("one snapshot given twice proves nothing") {
  const Series series = seriesOf({10, 10}, [](HeapBuilder& heap, std::size_t /*size*/) {
    heap.snapshot().process.recorderId = 7;
    heap.snapshot().process.dumpTimeMs = 1000;
  });
  CHECK_FALSE(series.isComparable);
  CHECK_THAT(series.warnings.at(0), ContainsSubstring("the same snapshot"));
}

TEST_CASE("dumps that are given out of order are put right") {
  const ScratchFolder folder;
  std::vector<std::string> paths;
  for (const std::uint32_t sequence : {3U, 1U, 2U}) {
    HeapBuilder builder;
    listOfOrders(builder, sequence);
    builder.snapshot().process.recorderId = 7;
    builder.snapshot().process.sequence = sequence;
    paths.push_back(folder.write(std::to_string(sequence) + ".dump", builder.build()));
  }
  const Series series = Series::open(paths, {.usesCache = false});
  CHECK(series.names == std::vector{paths[1], paths[2], paths[0]});
  CHECK(series.last.name() == paths[0]);
  CHECK_THAT(series.warnings.at(0), ContainsSubstring("out of order"));
}

TEST_CASE("a source without fields can be compared with one that has them") {
  const auto findings = growthOver({10, 110}, [](HeapBuilder& heap, std::size_t size) {
    listOfOrders(heap, size);
    if (size == 10) heap.snapshot().provenance.facts = 0;
  });
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].holder == "Shop.Store.Orders");
  CHECK(findings[0].countGrowth == 100);
}

TEST_CASE("an object is followed through a compaction") {
  const auto snapshotOf = [](std::uint32_t sequence, std::vector<SurvivorRange> survivors) {
    HeapBuilder builder;
    builder.objects("App.Item", 4);
    builder.snapshot().process.sequence = sequence;
    builder.snapshot().history.survivors = std::move(survivors);
    return builder.build();
  };
  const Snapshot first = snapshotOf(1, {});
  const Address start = first.addressOf(ObjectId{0});
  const Snapshot second = snapshotOf(2, {{start, 48, 1, start + 48}});
  const Snapshot third = snapshotOf(3, {{start, 24, 1, start + 72}, {start + 24, 24, 2, start + 72}});
  CHECK(followObject(first, ObjectId{3}, second) == ObjectId{1});
  CHECK(followObject(second, ObjectId{1}, third) == ObjectId{0});
  CHECK(followObject(second, ObjectId{3}, third) == ObjectId{1});
  CHECK_FALSE(isSome(followObject(first, ObjectId{0}, second)));
  CHECK(survivorsSince(third, 1).words[0] == 0b01);
  CHECK(survivorsSince(third, 2).words[0] == 0b11);
}

}  // namespace
}  // namespace gcdump
