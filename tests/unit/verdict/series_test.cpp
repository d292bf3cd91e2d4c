// Which dumps are compared, and in what order.
#include "analyzer/history/identity.hpp"
#include "analyzer/history/type_changes.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"
#include "tests/unit/verdict/orders.hpp"

namespace gcdump {
namespace {

TEST_CASE("nothing is concluded from the growth between two programs") {
  const Series unrelated = seriesOf({10, 500}, [](HeapBuilder& heap, std::size_t size) {
    listOfOrders(heap, size);
    heap.snapshot().process.program = "App" + std::to_string(size);
  });
  CHECK_THAT(unrelated.warnings.at(0), ContainsSubstring("unrelated programs"));
  CHECK(diagnose(unrelated).findings.empty());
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

TEST_CASE("each life of a process is judged, and one holder is one finding") {
  const ScratchFolder folder;
  std::vector<std::string> paths;
  for (const auto& [recorder, sequence] :
       std::vector<std::pair<int, int>>{{7, 1}, {8, 1}, {7, 2}, {8, 2}, {9, 1}}) {
    HeapBuilder builder;
    listOfOrders(builder, sequence * 200);
    builder.snapshot().process.pid = 1;
    builder.snapshot().process.recorderId = recorder;
    builder.snapshot().process.sequence = sequence;
    paths.push_back(folder.write(std::to_string(paths.size()) + ".dump", builder.build()));
  }
  const std::vector<Series> lives = openLives(paths, {.usesCache = false});
  REQUIRE(lives.size() == 3);
  const auto [shown, diagnosis] = diagnose(lives, {});
  CHECK(shown.names == std::vector{paths[1], paths[3]});
  REQUIRE(headlines(diagnosis) == Lines{"leak unbounded-collection Shop.Store.Orders: 400 Shop.Order"});
  CHECK(diagnosis.findings[0].lives == 2);
}

TEST_CASE("a source without fields can be compared with one that has them") {
  const auto findings = diagnoseSizes({10, 110}, [](HeapBuilder& heap, std::size_t size) {
                          listOfOrders(heap, size);
                          if (size == 10) heap.snapshot().provenance.facts = 0;
                        }).findings;
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].holder == "Shop.Store.Orders");
  CHECK(findings[0].countGrowth == 100);
}

TEST_CASE("types are listed by growth, those that are gone too") {
  const auto changes = typeChanges(seriesOf({1, 2}, [](HeapBuilder& heap, std::size_t dump) {
    for (const ObjectId object : heap.objects(dump == 1 ? "App.Gone" : "App.New", 3))
      heap.addRoot(RootKind::Stack, object);
    for (const ObjectId object : heap.objects("App.Kept", dump)) heap.addRoot(RootKind::Stack, object);
    heap.object("App.Dead");
  }));
  Lines rows;
  for (const TypeChange& change : changes)
    rows.push_back(change.name + " " + std::to_string(change.bytesBefore) + " " +
                   std::to_string(change.bytesAfter));
  CHECK(rows == Lines{"App.New 0 72", "App.Kept 24 48", "App.Gone 72 0"});
}

TEST_CASE("an object is followed through a compaction") {
  const auto snapshotOf = [](std::uint32_t sequence, std::vector<SurvivorRange> survivors) {
    HeapBuilder builder;
    builder.objects("App.Item", 4);
    builder.snapshot().process.sequence = sequence;
    builder.snapshot().history.survivors = std::move(survivors);
    Snapshot snapshot = builder.build();
    snapshot.provenance.provide({Fact::Identity});
    return snapshot;
  };
  const Snapshot first = snapshotOf(1, {});
  const Address start = first.addressOf(ObjectId{0});
  const Snapshot second = snapshotOf(2, {{start, 48, 1, start + 48}});
  const Snapshot third = snapshotOf(3, {{start, 24, 1, start + 72}, {start + 24, 24, 2, start + 72}});
  CHECK(followObject(first, ObjectId{3}, second) == ObjectId{1});
  CHECK(followObject(second, ObjectId{1}, third) == ObjectId{0});
  CHECK(followObject(second, ObjectId{3}, third) == ObjectId{1});
  CHECK_FALSE(isSome(followObject(first, ObjectId{0}, second)));
  const Heap last(snapshotOf(3, third.history.survivors));
  CHECK(std::ranges::equal(agesOf(last), std::array{2, 1, 0, 0}));
}

}  // namespace
}  // namespace gcdump
