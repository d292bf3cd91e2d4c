// The graph indexes against naive algorithms.
#include <deque>
#include <numeric>

#include "analyzer/graph/dominator_tree.hpp"
#include "analyzer/graph/path_tree.hpp"
#include "analyzer/graph/referrers.hpp"
#include "analyzer/graph/retention.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "analyzer/holders/shape_tree.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/heap_builder.hpp"
#include "tests/support/scratch.hpp"

namespace gcdump {
namespace {

constexpr int kUnreached = -1;

/// The number of references from the nearest root of rank `rank` or any rank, when `removed` is not there.
std::vector<int> naiveDistances(const Snapshot& snapshot, ObjectId removed, int rank = -1) {
  std::vector<int> distances(snapshot.objects.size(), kUnreached);
  std::deque<ObjectId> queue;
  const auto reach = [&](ObjectId object, int distance) {
    if (object == removed || distances[raw(object)] != kUnreached) return;
    distances[raw(object)] = distance;
    queue.push_back(object);
  };
  for (const Root& root : snapshot.roots) {
    if (keepsAlive(root.kind) && (rank < 0 || rootRank(root) == rank)) reach(root.object, 0);
  }
  for (; !queue.empty(); queue.pop_front()) {
    for (const ObjectId target : snapshot.objects.targetsOf(queue.front()))
      reach(target, distances[raw(queue.front())] + 1);
  }
  return distances;
}

Heap smallRandomHeap(std::uint32_t seed) {
  return Heap(randomHeap(seed, 1 + seed % 90, 0.8 + seed % 5 * 0.5));
}

TEST_CASE("each path is a shortest one from the best rank of root that reaches its object") {
  for (std::uint32_t seed = 0; seed < 200; ++seed) {
    const Heap heap = smallRandomHeap(seed);
    const Snapshot& snapshot = heap.snapshot();
    std::vector<int> expected(snapshot.objects.size(), kUnreached);
    for (int rank = 3; rank >= 0; --rank) {
      const std::vector<int> distances = naiveDistances(snapshot, kNone<ObjectId>, rank);
      for (std::size_t index = 0; index < expected.size(); ++index) {
        if (distances[index] != kUnreached) expected[index] = distances[index];
      }
    }
    std::vector<int> actual(expected.size(), kUnreached);
    for (const ObjectId object : heap.paths().order) {
      const std::vector<ObjectId> path = heap.paths().pathTo(object);
      const bool isChain = std::ranges::adjacent_find(path, [&](ObjectId source, ObjectId target) {
                             return std::ranges::count(snapshot.objects.targetsOf(source), target) == 0;
                           }) == path.end();
      if (isChain && heap.paths().roots.find(path.front()) != nullptr)
        actual[raw(object)] = static_cast<int>(path.size()) - 1;
    }
    CAPTURE(seed);
    REQUIRE(actual == expected);
  }
}

TEST_CASE("a path takes a thread's table of ThreadLocal values only where no owner leads to the value") {
  const std::string local = "System.Threading.ThreadLocal<Shop.Cart>";
  HeapBuilder builder;
  const ObjectId owned = builder.object(local + ".LinkedSlot");
  const ObjectId orphan = builder.object(local + ".LinkedSlot");
  const ObjectId table = builder.array(local + ".LinkedSlotVolatile", {owned, orphan});
  builder.set(owned, "_slotArray", table);
  builder.addStatic(local, "ts_slotArray", table);
  const ObjectId head = builder.object(local + ".LinkedSlot", {{"_next", owned}});
  const ObjectId owner = builder.object(local, {{"_linkedSlot", head}});
  builder.addRoot(RootKind::Stack, owner);

  const Heap heap(builder.build());
  CHECK(heap.paths().pathTo(owned) == std::vector{owner, head, owned});
  CHECK(heap.paths().pathTo(orphan) == std::vector{table, orphan});
}

TEST_CASE("an object dominates exactly what dies without it") {
  for (std::uint32_t seed = 0; seed < 300; ++seed) {
    const Heap heap = smallRandomHeap(seed);
    const Snapshot& snapshot = heap.snapshot();
    const PathTree& paths = heap.paths();
    const DominatorTree& tree = heap.dominators();
    std::size_t mismatches = 0;
    for (const ObjectId removed : paths.order) {
      const std::vector<int> distances = naiveDistances(snapshot, removed);
      std::uint64_t freed = 0;
      for (const ObjectId object : paths.order) {
        ObjectId above = object;
        while (isSome(above) && above != removed) above = tree.dominators[above];
        const bool dies = distances[raw(object)] == kUnreached;
        mismatches += dies != isSome(above) ? 1 : 0;
        freed += dies ? snapshot.sizeOf(object) : 0;
      }
      mismatches += tree.retainedBytes(removed) != freed ? 1 : 0;
      mismatches += retentionOf(heap, std::span(&removed, 1)).retainedBytes != freed ? 1 : 0;
    }
    CAPTURE(seed);
    REQUIRE(mismatches == 0);
    std::uint64_t retainedByTops = 0;
    for (const ObjectId object : paths.order) {
      if (!isSome(tree.dominators[object])) retainedByTops += tree.retainedBytes(object);
    }
    REQUIRE(retainedByTops == heap.totals().all.liveBytes);
  }
}

TEST_CASE("retained sizes are right on a graph that fills several buckets") {
  const Heap heap(randomHeap(5, 90'000, 1.9));
  std::vector<ObjectId> largest(heap.paths().order.begin(), heap.paths().order.end());
  REQUIRE(largest.size() > 40'000);
  const DominatorTree& tree = heap.dominators();
  std::ranges::partial_sort(largest, largest.begin() + 6, std::greater{},
                            [&](ObjectId object) { return tree.retainedBytes(object); });
  for (const ObjectId removed : std::span(largest).first(6)) {
    const std::vector<int> distances = naiveDistances(heap.snapshot(), removed);
    std::uint64_t freed = 0;
    for (const ObjectId object : heap.paths().order)
      freed += distances[raw(object)] == kUnreached ? heap.snapshot().sizeOf(object) : 0;
    CHECK(tree.retainedBytes(removed) == freed);
  }
}

TEST_CASE("a set retains what a search without it misses") {
  for (std::uint32_t seed = 0; seed < 200; ++seed) {
    const Heap heap = smallRandomHeap(seed);
    std::vector<ObjectId> set;
    for (std::size_t index = seed % 3; index < heap.snapshot().objects.size(); index += 7)
      set.push_back(makeId<ObjectId>(index));
    std::uint64_t freed = heap.totals().all.liveBytes;
    for (const ObjectId object : PathTree::buildWithout(heap, set, {}).order)
      freed -= heap.snapshot().sizeOf(object);
    REQUIRE(retentionOf(heap, set).retainedBytes == freed);
  }
}

TEST_CASE("retained sizes pass 4 GB") {
  HeapBuilder builder;
  std::vector<ObjectId> buffers(3);
  for (ObjectId& buffer : buffers) buffer = builder.object("System.Byte[]", 2'000'000'000);
  const ObjectId owner = builder.object("Owner", {{"_buffers", builder.array("System.Byte[]", buffers)}});
  builder.addStatic("App", "Owner", owner);
  CHECK(Heap(builder.build()).dominators().retainedBytes(owner) == 3 * 2'000'000'024ULL + 48 + 24);
}

TEST_CASE("referrers are the references turned around") {
  const Heap heap(randomHeap(3, 200, 3));
  const ObjectTable& objects = heap.snapshot().objects;
  std::vector<std::vector<ObjectId>> expected(objects.size());
  for (const ObjectId source : objects.ids()) {
    for (const ObjectId target : objects.targetsOf(source)) expected[raw(target)].push_back(source);
  }
  for (const ObjectId target : objects.ids())
    REQUIRE(std::ranges::equal(heap.referrers().of(target), expected[raw(target)]));
}

TEST_CASE("shapes account for every live object once") {
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    const Heap heap = smallRandomHeap(seed);
    const ShapeTree& tree = ShapeTree::of(heap);
    std::uint64_t bytes = 0;
    for (const Shape& shape : tree.shapes) bytes += isSome(shape.parent) ? 0 : shape.totalBytes;
    REQUIRE(bytes == heap.totals().all.liveBytes);
    for (const ObjectId object : heap.paths().order)
      REQUIRE(tree.shapes[tree.shapeOf[object]].type == heap.snapshot().objects.types[object]);
  }
}

}  // namespace
}  // namespace gcdump
