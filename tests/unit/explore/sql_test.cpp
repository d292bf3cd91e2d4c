#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "analyzer/sql/export.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/heap_builder.hpp"
#include "tests/support/scratch.hpp"
#include "tests/unit/explore/queries.hpp"

namespace gcdump {
namespace {

/// A static Shop.Store with a list of three orders, one garbage order, and a large buffer.
Snapshot storeWithOrders(std::size_t orderCount = 3) {
  HeapBuilder builder;
  const std::vector<ObjectId> orders = builder.objects("Shop.Order", orderCount);
  builder.object("Shop.Order", {{"_next", orders[0]}});
  const ObjectId list = builder.list("Shop.Order", orders);
  builder.startRegion(Generation::Large);
  const ObjectId buffer = builder.object("System.Byte[]", 90'000);
  builder.addStatic("Shop.Store", "Current",
                    builder.object("Shop.Store", {{"_orders", list}, {"_buffer", buffer}}));
  builder.addRoot(RootKind::FinalizerQueue, orders[2]);
  builder.snapshot().gc.registeredForFinalization.add(orders[1]);
  builder.snapshot().gc.suppressedFinalization.add(orders[1]);
  return builder.build();
}

TEST_CASE("the tables describe a heap") {
  const Heap heap(storeWithOrders());
  SqlStore store({&heap, 1});
  CHECK(answer(store, "SELECT count, bytes, dead_count FROM types WHERE name = 'Shop.Order'") ==
        "count,bytes,dead_count\n3,72,1\n");
  CHECK(answer(store, "SELECT type, size, length FROM objects WHERE generation = 'loh' AND size > 85000") ==
        "type,size,length\nSystem.Byte[],90024,90000\n");
  CHECK(answer(store, "SELECT name, type FROM roots JOIN objects USING (address) WHERE kind = 'static'") ==
        "name,type\nstatic Shop.Store.Current,Shop.Store\n");
  CHECK(answer(store,
               "SELECT kind, field, element FROM refs WHERE target = (SELECT min(address) FROM objects)") ==
        "kind,field,element\nfield,_next,\nelement,,0\n");
  CHECK(
      answer(store, "SELECT type, retained FROM dominators WHERE dominator IS NULL ORDER BY retained DESC") ==
      "type,retained\nShop.Store,90168\nShop.Order,24\n");
  CHECK(answer(store, "SELECT queue, is_suppressed FROM finalization") ==
        "queue,is_suppressed\nregistered,1\nready,0\n");
  CHECK(answer(store, "SELECT holder, count FROM holders WHERE type = 'Shop.Order'") ==
        "holder,count\nShop.Store._orders,3\n");
}

TEST_CASE("a table that is only joined through USING has its rows") {
  const Heap heap(storeWithOrders());
  SqlStore store({&heap, 1});
  CHECK(answer(store, "SELECT count(*) n FROM objects JOIN ROOTS USING (address)") == "n\n2\n");
}

TEST_CASE("two dumps are the schemas a and b") {
  std::vector<Heap> heaps;
  heaps.emplace_back(storeWithOrders(3));
  heaps.emplace_back(storeWithOrders(5000));
  SqlStore store(heaps);
  CHECK(answer(store,
               "SELECT y.count - x.count n FROM a.types x JOIN b.types y USING (name) WHERE name = "
               "'Shop.Order'") == "n\n4997\n");
  CHECK(answer(store, "SELECT holder, count FROM b.findings WHERE type = 'Shop.Order'") ==
        "holder,count\nShop.Store._orders,5000\n");
}

TEST_CASE("lookups give the rows that SQLite finds in a plain copy") {
  const auto seed = GENERATE(1U, 2U, 3U);
  const Heap heap(randomHeap(seed, 2500, 1.6));
  SqlStore store({&heap, 1});
  answer(store, R"(CREATE TABLE o AS SELECT * FROM objects; CREATE TABLE r AS SELECT * FROM refs;
                   CREATE TABLE d AS SELECT * FROM dominators; CREATE TABLE some AS SELECT * FROM o WHERE rowid % 97 = 1)");
  const std::string middle = std::to_string(raw(heap.snapshot().addressOf(ObjectId{1200})));
  for (const char* query : {
           "SELECT * FROM {0} WHERE address = {3}",
           "SELECT * FROM {0} WHERE address = {3} + 8",
           "SELECT * FROM {0} WHERE address = '{3}'",
           "SELECT * FROM {0} WHERE address > {3} AND address <= {3} + 999.5 AND type = 'T1[]'",
           "SELECT * FROM {0} WHERE address < -1 OR address = NULL OR address > 1e30 OR address = {3}",
           "SELECT * FROM {0} WHERE type = 't2[]' COLLATE NOCASE ORDER BY +address",
           "SELECT * FROM {0} WHERE type LIKE 't_[%' AND type GLOB '*[34]*' AND is_live = 0 ORDER BY 1",
           "SELECT * FROM {0} WHERE type_id IN (0, 3, 99999999999) AND size < 'text' ORDER BY +address",
           "SELECT size FROM {0} WHERE generation = 'gen2' ORDER BY size DESC",
           "SELECT size FROM {0} WHERE type IN ('T0[]', 'T1[]') ORDER BY size DESC",
           "SELECT retained FROM {2} WHERE retained > 40 ORDER BY retained DESC LIMIT 30 OFFSET 5",
           "SELECT * FROM {2} WHERE dominator IS NULL ORDER BY +address",
           "SELECT x.* FROM some JOIN {2} x ON x.dominator = some.address ORDER BY +x.address",
           "SELECT x.* FROM some JOIN {1} x ON x.source = some.address ORDER BY 1, 2, 3, 5",
           "SELECT x.* FROM some JOIN {1} x ON x.target = some.address ORDER BY 1, 2, 3, 5",
           "SELECT * FROM {1} WHERE source = {3} OR target = {3} ORDER BY 1, 2, 3, 5",
           "SELECT count(*) FROM r y JOIN {1} x USING (source, target)",
       }) {
    CAPTURE(query);
    CHECK(answer(store, fmt::format(fmt::runtime(query), "objects", "refs", "dominators", middle)) ==
          answer(store, fmt::format(fmt::runtime(query), "o", "r", "d", middle)));
  }
}

TEST_CASE("each element of a long array is found with its index") {
  HeapBuilder builder;
  const std::vector<ObjectId> items = builder.objects("Item", 1000);
  const ObjectId array = builder.object("Item[]", 3000);
  for (std::size_t index = 0; index < items.size(); ++index)
    builder.setElement(array, 2999 - 3 * index, items[index]);
  const Heap heap(builder.build());
  SqlStore store({&heap, 1});
  CHECK(answer(store,
               "SELECT count(*) n FROM objects o CROSS JOIN refs ON target = o.address WHERE element = 2999 "
               "- 3 * o.rowid") == "n\n1000\n");
}

TEST_CASE("lookups by address, type, referrer and dominator use an index") {
  const Heap heap(storeWithOrders());
  SqlStore store({&heap, 1});
  const auto [query, plan] = GENERATE(table<std::string, std::string>({
      {"objects WHERE address = 1", "address="},
      {"objects WHERE type = 'x'", "type="},
      {"refs WHERE target = 1", "target="},
      {"dominators WHERE dominator = 1", "dominator="},
      {"objects JOIN roots USING (address)", "address="},
      {"objects JOIN types USING (type_id) WHERE assembly = 'App'", "type_id="},
  }));
  CHECK_THAT(answer(store, "EXPLAIN QUERY PLAN SELECT * FROM " + query),
             ContainsSubstring("INDEX 0:" + plan));
}

TEST_CASE("a query builds only the indexes that it touches") {
  const ScratchFolder folder;
  std::string activities;
  const Heap heap(folder.write("a.dump", storeWithOrders()),
                  {.usesCache = false, .progress = [&](std::string_view text) { activities += text; }});
  SqlStore store({&heap, 1});
  answer(store, "SELECT size FROM objects WHERE type = 'Shop.Order'");
  CHECK_THAT(activities,
             ContainsSubstring("by type") && !ContainsSubstring("paths") && !ContainsSubstring("referrers"));
}

TEST_CASE("a query can change no dump, write no file and load no code") {
  const ScratchFolder folder;
  const Heap heap(storeWithOrders());
  SqlStore store({&heap, 1});
  const std::string before = answer(store, "SELECT * FROM types");
  for (const char* query :
       {"DELETE FROM types", "UPDATE a.types SET count = 0", "DROP TABLE objects", "DELETE FROM objects",
        "ALTER TABLE types RENAME TO x", "CREATE TABLE a.x (y)", "DETACH a", "ATTACH '{}/x' AS x",
        "VACUUM INTO '{}/x'", "PRAGMA writable_schema = 1", "SELECT load_extension('{}/x')",
        R"(CREATE TEMP TABLE t (x); CREATE TEMP TRIGGER g AFTER INSERT ON t BEGIN DELETE FROM types; END;
           INSERT INTO t VALUES (1))"}) {
    CAPTURE(query);
    CHECK_THROWS_AS(answer(store, fmt::format(fmt::runtime(query), folder.path())), Error);
  }
  CHECK(std::filesystem::is_empty(folder.path()));
  CHECK(answer(store, "CREATE TEMP VIEW mine AS SELECT * FROM types; SELECT * FROM mine; -- the end") ==
        before);
  CHECK(answer(store, "SELECT * FROM types") == before);
}

TEST_CASE("mistakes in a query are explained") {
  const Heap heap(storeWithOrders());
  SqlStore store({&heap, 1});
  CHECK_THROWS_WITH(answer(store, "SELECT * FROM b.objects"),
                    ContainsSubstring("refs") && ContainsSubstring("in schema a"));
  CHECK_THROWS_WITH(answer(store, "SELECT * FROM objects WHERE address = '7f12a4'"), ContainsSubstring("0x"));
  CHECK_THROWS_WITH(answer(store, "SELECT * FROM types WHERE"), ContainsSubstring("incomplete"));
}

TEST_CASE("output of many batches is one document") {
  const Heap heap(storeWithOrders(9000));
  SqlStore store({&heap, 1});
  const auto limit = GENERATE(0, 1, 4096, 8193);
  const std::string query = fmt::format("SELECT size, size, '=1+1' t FROM objects LIMIT {}", limit);
  const auto json = nlohmann::json::parse(answer(store, query, Format::Json));
  CHECK(json ==
        nlohmann::json(std::vector<nlohmann::json>(limit, {{"size", 24}, {"size_2", 24}, {"t", "=1+1"}})));
  std::string csv = "size,size_2,t\n";
  for (int row = 0; row < limit; ++row) csv += "24,24,'=1+1\n";
  CHECK(answer(store, query) == csv);
}

TEST_CASE("an exported database has the same rows, and leaves no other file") {
  const ScratchFolder folder;
  const Heap heap(storeWithOrders());
  exportSqlite(heap, folder.path() + "/it's.sqlite");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
  const Database copy;
  copy.prepare("ATTACH ? AS copy").run({folder.path() + "/it's.sqlite"});
  SqlStore store({&heap, 1});
  for (const std::string name : {"objects", "refs", "dominators", "cards", "finalization", "types", "roots",
                                 "regions", "holders", "findings", "dump"}) {
    const std::string query = "SELECT * FROM " + name + " ORDER BY 1, 2";
    Statement rows = copy.prepare(query);
    CHECK(rowsOf(rows) == answer(store, query));
  }
}

}  // namespace
}  // namespace gcdump
