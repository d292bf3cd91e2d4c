#include <atomic>
#include <random>

#include "dumpfmt/format/consistency.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/fake_process.hpp"

namespace gcdump {
namespace {

using metadata::ElementType;
/// Each object's references, by slot.
using AddressGraph = std::map<Address, std::map<std::uint64_t, Address>>;

AddressGraph graphOf(const Snapshot& snapshot) {
  AddressGraph graph;
  snapshot.visitAddresses(snapshot.objects.ids(), [&](ObjectId object, Address address) {
    auto& references = graph[address];
    snapshot.objects.visitReferences(object, [&](Reference reference) {
      references[reference.slot] = snapshot.addressOf(reference.target);
      return true;
    });
  });
  return graph;
}

/// Fills the heap with objects of every layout, free space, holes and regions, and returns what it made.
AddressGraph fillAtRandom(FakeProcess& process, std::uint32_t seed) {
  const Address node = process.defineClass("", "Node", {{"left"}, {"number", ElementType::I8}, {"right"}});
  const Address entries =
      process.defineArray(process.defineStruct("Entry", {{"hash", ElementType::I8}, {"key"}, {"value"}}));
  std::mt19937 random(seed);
  std::vector<Address> objects;
  AddressGraph graph;
  const auto link = [&](std::uint64_t slot, std::size_t field) {
    if (random() % 3 == 0) return;
    process.set(objects.back(), field, graph[objects.back()][slot] = objects[random() % objects.size()]);
  };
  while (process.layout.regions.back().end - FakeProcess::kHeap < process.heap.size() - 40'000) {
    const std::uint32_t length = random() % 20;
    const std::uint32_t choice = random() % 1000;
    if (choice < 2) process.startRegion(Generation::Gen1, choice * 8 * length);
    if (choice % 100 == 2) process.leaveHole(8 * length);
    if (choice % 10 == 3) process.allocate(process.layout.freeMethodTable, 1000 * length);
    const Address type = std::array{node, entries, process.objectArrayType, process.stringType}[random() % 4];
    objects.push_back(process.allocate(type, type == node ? 0 : length));
    graph[objects.back()];
    for (std::size_t slot = 0; type == node && slot < 2; ++slot) link(slot, slot * 2);
    for (std::size_t slot = 0; type == entries && slot < 2 * length; ++slot) link(slot, 2 + slot + slot / 2);
    for (std::size_t slot = 0; type == process.objectArrayType && slot < length; ++slot) link(slot, 1 + slot);
  }
  return graph;
}

}  // namespace

TEST_CASE("the walk finds exactly the graph that was built, while it gives up what it has read") {
  FakeProcess process(3 << 20);
  const AddressGraph expected = fillAtRandom(process, GENERATE(1, 2));
  std::atomic<std::uint64_t> released = 0;
  process.layout.release = [&](Address start, Address end) {
    std::memset(&process.heap[start - FakeProcess::kHeap], 0xcc, end - start);
    released += end - start;
  };
  const Snapshot snapshot = GENERATE(false, true) ? process.captureThroughFile() : process.capture();
  CHECK((graphOf(snapshot) == expected));
  CHECK(released > process.heap.size() * 9 / 10);
  CHECK(snapshot.provenance.warnings.empty());
  CHECK(snapshot.provenance.danglingReferences == 0);
  CHECK_FALSE(findInconsistency(snapshot));
}

TEST_CASE("a long array is listed, released and written a part at a time") {
  constexpr std::uint32_t kLength = 200'000;
  FakeProcess process(8 << 20);
  const Address entries =
      process.defineArray(process.defineStruct("Entry", {{"hash", ElementType::I8}, {"key"}, {"value"}}));
  const std::array objects = {process.allocate(process.objectType),
                              process.allocate(process.objectArrayType, kLength),
                              process.allocate(entries, kLength), process.allocate(process.objectType)};
  AddressGraph expected = {{objects[0], {}}, {objects[3], {}}};
  for (std::size_t slot = 0; slot < kLength; ++slot) {
    if (slot % 7 != 1) process.set(objects[1], 1 + slot, expected[objects[1]][slot] = objects[slot % 4]);
  }
  for (std::size_t slot = 5; slot < 2 * kLength; slot += 7) {
    process.set(objects[2], 2 + slot + slot / 2, expected[objects[2]][slot] = objects[slot % 4]);
  }
  const std::vector<std::byte> original = process.heap;
  process.layout.release = [&](Address start, Address end) {
    std::memset(&process.heap[start - FakeProcess::kHeap], 0xcc, end - start);
  };

  const Snapshot snapshot = process.captureThroughFile({.keepValues = true});
  CHECK((graphOf(snapshot) == expected));
  CHECK(process.mostReferencesHeld < kLength / 3);
  const std::uint64_t size = objects[3] - objects[0];
  CHECK(std::ranges::equal(snapshot.values.read(objects[0], size),
                           Bytes(original).subspan(objects[0] - FakeProcess::kHeap, size)));
}

TEST_CASE("a region may end with its last object's last field") {
  FakeProcess process;
  const Address node = process.defineClass("", "Node", {{"next"}});
  const Address first = process.allocate(node);
  const Address last = process.allocate(node);
  process.set(last, 0, first);
  const Address end = std::exchange(process.layout.regions.back().end, last + 16);
  const Snapshot snapshot = process.capture();
  CHECK((graphOf(snapshot) == AddressGraph{{first, {}}, {last, {{0, first}}}}));
  CHECK(snapshot.gc.regions.back().end == end);
  CHECK(snapshot.provenance.warnings.empty());
}

TEST_CASE("strings are grouped only if there are no more than memory allows") {
  FakeProcess process;
  for (int copy = 0; copy < 3; ++copy) process.allocateString(u"same");
  CHECK(process.captureThroughFile({.maxStrings = 3}).details.stringGroups.size() == 3);
  const Snapshot without = process.captureThroughFile({.maxStrings = 2});
  CHECK(without.details.stringGroups.size() == 0);
  CHECK_FALSE(without.provenance.has(Fact::StringGroups));
  CHECK_THAT(without.provenance.warnings.at(0), ContainsSubstring("memory was short"));
}

TEST_CASE("a region may lie in several ranges of memory, at any alignment") {
  FakeProcess process;
  const AddressGraph expected = fillAtRandom(process, 3);
  std::vector<std::byte> shifted = process.heap;
  shifted.insert(shifted.begin(), 4, std::byte{});
  const Memory memory({{FakeProcess::kTypeData, process.typeData},
                       {FakeProcess::kHeap, Bytes(process.heap).first(100)},
                       {FakeProcess::kHeap, Bytes(shifted).subspan(4)}});
  CHECK((graphOf(process.capture(memory)) == expected));
}

TEST_CASE("damage costs only the objects that it touches") {
  FakeProcess process;
  const Address holder = process.allocate(process.objectArrayType, 3);
  const Address victim = process.allocate(process.objectArrayType, 5);
  const Address survivor = process.allocate(process.objectType);
  process.set(holder, 1, victim);
  process.set(holder, 3, survivor);
  process.set(victim, 2, process.objectType);  // Looks like the start of an object, but nothing follows it.

  SECTION("a wild MethodTable") {
    process.write(victim, Address{0x1234'5678});
  }
  SECTION("no MethodTable") {
    process.write(victim, Address{});
  }
  SECTION("a length past the region") {
    process.write(victim + 8, 0xffff'ffffU);
  }

  const Snapshot snapshot = process.capture();
  CHECK((graphOf(snapshot) == AddressGraph{{holder, {{2, survivor}}}, {survivor, {}}}));
  CHECK(snapshot.provenance.isIncomplete);
  CHECK(snapshot.provenance.danglingReferences == 1);
  CHECK(
      snapshot.provenance.warnings ==
      std::vector{"64 bytes of the heap are damaged and were skipped, the first at " + toHex(victim) + "."});
}

TEST_CASE("references that lead nowhere are dropped and counted") {
  FakeProcess process;
  const Address array = process.allocate(process.objectArrayType, 300);
  const std::array wild = {array + 8, array + 1, Address{8}, Address{~0ULL - 7},
                           FakeProcess::kHeap + (1 << 20)};
  for (std::size_t slot = 0; slot < wild.size(); ++slot) process.set(array, 1 + slot, wild[slot]);
  process.set(array, 300, array);
  const Snapshot snapshot = process.capture();
  CHECK((graphOf(snapshot) == AddressGraph{{array, {{299, array}}}}));
  CHECK(snapshot.provenance.danglingReferences == wild.size());
}

TEST_CASE("the search after damage crosses zeros, but not without end") {
  const auto [zeros, objects] = GENERATE(table<std::uint64_t, std::size_t>({{1 << 20, 2}, {65 << 20, 1}}));
  FakeProcess process(zeros + 4096);
  process.allocate(process.objectType);
  process.layout.regions.back().end = process.layout.regions.back().end + zeros;
  process.allocate(process.objectType);
  const Snapshot snapshot = process.capture();
  CHECK(snapshot.objects.size() == objects);
  CHECK(snapshot.provenance.isIncomplete);
}

TEST_CASE("a root may point far into a large object") {
  FakeProcess process(4 << 20);
  const Address array = process.allocate(process.objectArrayType, 400'000);
  process.layout.stackRoots = {
      {.object = array + (3 << 20), .thread = FakeProcess::kThread, .isInterior = true}};
  const Snapshot snapshot = process.capture();
  REQUIRE(snapshot.roots.size() == 1);
  CHECK(snapshot.addressOf(snapshot.roots.back().object) == array);
}

TEST_CASE("a type whose reference map leaves its objects is damage") {
  FakeProcess process;
  const Address type = process.defineClass("", "Node", {{"next"}});
  process.write(type - 16, std::uint64_t{16});
  process.allocate(type);
  const Snapshot snapshot = process.capture();
  CHECK(snapshot.objects.size() == 0);
  CHECK(snapshot.provenance.isIncomplete);
}

TEST_CASE("missing memory and impossible regions are reported") {
  FakeProcess process(4096);
  process.allocate(process.objectType);
  process.layout.regions.push_back(process.layout.regions[0]);
  process.layout.regions.push_back({Address{1ULL << 60}, Address{1ULL << 61}});
  process.layout.regions.push_back({Address{1ULL << 40}, Address{1ULL << 41}});
  const Snapshot snapshot = process.capture();
  CHECK(snapshot.objects.size() == 1);
  REQUIRE(snapshot.provenance.warnings.size() == 2);
  CHECK_THAT(snapshot.provenance.warnings[0], ContainsSubstring("2 of the heap's regions overlap"));
  CHECK_THAT(snapshot.provenance.warnings[1],
             ContainsSubstring("1099511627776 bytes of the heap are missing"));
}

TEST_CASE("a process stopped in an allocation or a collection is not damaged") {
  FakeProcess process;
  const Address marked = process.allocate(process.objectType);
  process.write(marked, process.objectType + 1);
  process.write(process.allocate(process.objectArrayType, 4), Address{});
  process.leaveHole(80);
  const Address after = process.allocate(process.objectType);
  const Snapshot snapshot = process.capture();
  CHECK((graphOf(snapshot) == AddressGraph{{marked, {}}, {after, {}}}));
  CHECK_FALSE(snapshot.provenance.isIncomplete);
}

TEST_CASE("thousands of types are told apart") {
  FakeProcess process;
  for (int index = 0; index < 1500; ++index)
    process.allocate(process.defineClass("", std::to_string(index), {}));
  const Snapshot snapshot = process.capture();
  REQUIRE(snapshot.objects.size() == 1500);
  const auto isMisnamed = [&](ObjectId object) {
    return snapshot.typeOf(object).name != std::to_string(raw(object));
  };
  int misnamed = 0;
  for (const ObjectId object : snapshot.objects.ids()) misnamed += isMisnamed(object) ? 1 : 0;
  CHECK(misnamed == 0);
}

}  // namespace gcdump
