#include "tests/support/catch.hpp"
#include "tests/support/fake_process.hpp"

namespace gcdump {
namespace {

template <class T>
std::vector<T> listOf(const Column<T>& column) {
  return {column.begin(), column.end()};
}

std::map<Address, std::uint32_t> byAddress(const Snapshot& snapshot,
                                           const SparseColumn<std::uint32_t>& column) {
  std::map<Address, std::uint32_t> values;
  for (std::size_t index = 0; index < column.size(); ++index) {
    values[snapshot.addressOf(column.objects[index])] = column.values[index];
  }
  return values;
}

}  // namespace

TEST_CASE("slots name their fields, inherited and in arrays of structs") {
  FakeProcess process;
  const Address base = process.defineClass("Shop", "Item", {{"id", metadata::ElementType::I8}, {"name"}});
  const Address book = process.allocate(process.defineClass("Shop", "Book", {{"author"}}, base));
  const Address pairs =
      process.allocate(process.defineArray(process.defineStruct("Pair", {{"key"}, {"value"}})), 2);
  const Snapshot snapshot = process.capture();
  const auto nameOf = [&](Address object, std::uint64_t slot) {
    const Field& field = snapshot.fields[snapshot.fieldOf(snapshot.objectAt(object), {.slot = slot})];
    return snapshot.types[field.declaringType].name + "." + field.name;
  };
  CHECK(nameOf(book, 0) == "Shop.Item.name");
  CHECK(nameOf(book, 1) == "Shop.Book.author");
  CHECK(nameOf(pairs, 3) == "Pair.value");
  CHECK(snapshot.process.program == "Fake");
}

TEST_CASE("a static names its field and the array that stores it") {
  FakeProcess process;
  const Address type = process.defineClass(
      "Shop", "Cart", {{.name = "Unset", .isStatic = true}, {.name = "All", .isStatic = true}});
  const Address value = process.allocate(process.objectType);
  process.write(process.staticBase(type) + 8, value);
  const Snapshot snapshot = process.capture();
  REQUIRE(snapshot.roots.size() == 1);
  const Root& root = snapshot.roots.front();
  CHECK(root.kind == RootKind::Static);
  CHECK(snapshot.addressOf(root.object) == value);
  CHECK(snapshot.fields[root.field].name == "All");
  CHECK(snapshot.addressOf(root.container) == process.staticBase(type) - 16);
}

TEST_CASE("an interior stack root finds its object, and one outside the heap is dropped") {
  FakeProcess process;
  const Address array = process.allocate(process.objectArrayType, 4);
  process.allocate(process.objectType);
  process.layout.stackRoots = {{.object = array + 48, .thread = FakeProcess::kThread, .isInterior = true},
                               {.object = Address{0x7777}, .isInterior = true}};
  const Snapshot snapshot = process.capture();
  REQUIRE(snapshot.roots.size() == 1);
  CHECK(snapshot.addressOf(snapshot.roots.front().object) == array);
  CHECK(snapshot.threads[snapshot.roots.front().thread].osId == 42);
}

TEST_CASE("a dependent handle is an edge from its key") {
  FakeProcess process;
  const Address value = process.allocate(process.objectType);
  const Address key = process.allocate(process.objectType);
  process.layout.handles = {{rootKindOfHandle(6), Address{8}, key, value},
                            {rootKindOfHandle(6), Address{16}, {}, value}};
  const Snapshot snapshot = process.capture();
  REQUIRE(snapshot.objects.targets.size() == 1);
  snapshot.objects.visitReferences(snapshot.objectAt(key), [&](Reference reference) {
    CHECK(reference.kind == ReferenceKind::Dependent);
    return true;
  });
  CHECK(snapshot.objects.targetsOf(snapshot.objectAt(key))[0] == snapshot.objectAt(value));
  CHECK_FALSE(isSome(snapshot.roots.back().object));
}

TEST_CASE("both finalization queues are read, with the suppressed bit") {
  FakeProcess process;
  const std::array objects = {process.allocate(process.objectType), process.allocate(process.objectType),
                              process.allocate(process.objectType)};
  process.write(objects[1] - 4, 0x4000'0000U);
  process.layout.registeredForFinalization = {objects[1], objects[0], objects[1]};
  process.layout.readyForFinalization = {objects[2]};
  const Snapshot snapshot = process.capture();
  CHECK(listOf(snapshot.gc.registeredForFinalization) == std::vector{ObjectId{0}, ObjectId{1}});
  CHECK(listOf(snapshot.gc.suppressedFinalization) == std::vector{ObjectId{1}});
  REQUIRE(snapshot.roots.size() == 1);
  CHECK(snapshot.roots.front().kind == RootKind::FinalizerQueue);
}

TEST_CASE("cards are listed once, over older generations only") {
  FakeProcess process;
  process.allocate(process.objectArrayType, 40);
  process.startRegion(Generation::Gen1);
  process.allocate(process.objectArrayType, 30);
  process.startRegion(Generation::Gen0);
  process.allocate(process.objectArrayType, 100);
  process.layout.cardTable = Address{0x500} - (raw(FakeProcess::kHeap) >> 11);
  CHECK_FALSE(process.capture().provenance.has(Fact::Cards));

  std::vector<MemoryRange> ranges = process.ranges();
  ranges.push_back({Address{0x500}, asBytes("\xfe")});
  const Snapshot snapshot = process.capture(Memory(ranges));
  CHECK(snapshot.provenance.has(Fact::Cards));
  CHECK(listOf(snapshot.gc.dirtyCards) == std::vector{FakeProcess::kHeap + 256, FakeProcess::kHeap + 512});
}

TEST_CASE("equal strings share a group, and their text stays out unless it is asked for") {
  FakeProcess process;
  std::vector<Address> strings;
  for (const auto* text : {u"b", u"alone", u"a", u"a", u"b", u"a"})
    strings.push_back(process.allocateString(text));
  const Snapshot snapshot = process.capture();
  CHECK(byAddress(snapshot, snapshot.details.stringGroups) ==
        std::map<Address, std::uint32_t>{
            {strings[0], 0}, {strings[2], 1}, {strings[3], 1}, {strings[4], 0}, {strings[5], 1}});
  CHECK(snapshot.sizeOf(snapshot.objectAt(strings[1])) == 32);
  CHECK(snapshot.values.bytes.empty());
  CHECK(asText(process.capture({.keepValues = true}).values.read(strings[0] + 12, 1)) == "b");
}

TEST_CASE("a disposed flag is a fact only where it is set, and only as a flag") {
  FakeProcess process;
  const auto type = GENERATE(metadata::ElementType::Boolean, metadata::ElementType::I4);
  const std::string name =
      GENERATE("_disposed", "m_isDisposed", "disposedValue", "<IsDisposed>k__BackingField");
  const Address base = process.defineClass("", "Resource", {{"secret", type}, {name, type}});
  const Address derived = process.defineClass("", "File", {{"_disposed", type}}, base);
  const Address open = process.allocate(derived);
  const Address closed = process.allocate(derived);
  process.set(open, 0, Address{1});
  process.set(closed, 1, Address{77});
  const Snapshot snapshot = process.capture();
  CHECK(byAddress(snapshot, snapshot.details[FieldFact::Disposed]) ==
        std::map<Address, std::uint32_t>{{closed, 1}});
}

}  // namespace gcdump
