#include <sys/stat.h>

#include <filesystem>

#include "dumpfmt/base/checksum.hpp"
#include "dumpfmt/format/archive.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/heap_builder.hpp"
#include "tests/support/scratch.hpp"

namespace gcdump {
namespace {

Snapshot smallShop() {
  HeapBuilder builder;
  const ObjectId name = builder.object("System.String", 5);
  builder.addStatic("Shop.Store", "Orders",
                    builder.list("Shop.Order", {builder.object("Shop.Order", {{"_name", name}})}));
  builder.snapshot().provenance.warnings = {"one", "", "three"};
  builder.snapshot().process.collections = {7, 3, 1};
  return builder.build();
}

Snapshot reread(const std::string& path, Values values = Values::Omit) {
  return readDump(MappedFile::open(path), values);
}

TEST_CASE("a dump reads back as it was written") {
  const ScratchFolder folder;
  const Snapshot read = reread(folder.write("a.dump", smallShop()));
  CHECK(read.provenance.warnings == std::vector<std::string>{"one", "", "three"});
  CHECK(read.process.collections == std::vector<std::uint64_t>{7, 3, 1});
  CHECK(read.sizeOf(ObjectId{0}) == 32);
  CHECK(read.fields[read.roots.front().field].name == "Orders");
  CHECK(contentOf(folder.write("b.dump", read)) == contentOf(folder.path() + "/a.dump"));
}

TEST_CASE("columns of many blocks survive the round trip") {
  const ScratchFolder folder;
  const Snapshot written = randomHeap(1, 70'000, 2.5);
  const Snapshot read = reread(folder.write("a.dump", written));
  CHECK(std::ranges::equal(read.objects.targets, written.objects.targets));
  CHECK(std::ranges::equal(read.objects.firstReference, written.objects.firstReference));
  CHECK(std::ranges::equal(read.objects.wideGapSlots, written.objects.wideGapSlots));
  CHECK(std::ranges::equal(read.objects.runAddresses, written.objects.runAddresses));
}

TEST_CASE("values are written and read only on request") {
  const ScratchFolder folder;
  Snapshot snapshot = smallShop();
  snapshot.values.bytes.append(asBytes("secret"));
  snapshot.values.ranges = {{Address{0x1000}, 6, 0}};
  CHECK(reread(folder.write("a.dump", snapshot), Values::Keep).values.bytes.empty());
  const std::string path = folder.write("b.dump", snapshot, Values::Keep);
  CHECK(reread(path).values.bytes.empty());
  const ObjectValues values = reread(path, Values::Keep).values;
  CHECK(asText(values.read(Address{0x1002}, 4)) == "cret");
  CHECK(values.read(Address{0x1002}, 5).empty());
}

TEST_CASE("every cut and every flipped bit is noticed") {
  const ScratchFolder folder;
  const std::string whole = contentOf(folder.write("a.dump", smallShop()));
  for (std::size_t size = 8; size < whole.size(); size += 13) {
    CHECK_THROWS_WITH(reread(folder.write("cut" + std::to_string(size), whole.substr(0, size))),
                      ContainsSubstring("is cut short"));
  }
  for (std::size_t offset = 0; offset < whole.size(); offset += 5) {
    std::string damaged = whole;
    damaged[offset] = static_cast<char>(damaged[offset] ^ (1 << offset % 8));
    CHECK_THROWS_AS(reread(folder.write("flipped" + std::to_string(offset), damaged)), Error);
  }
}

TEST_CASE("a later format version is refused by name") {
  const ScratchFolder folder;
  std::string content = contentOf(folder.write("a.dump", smallShop()));
  content[kDumpMagic.size()] = 9;
  CHECK_THROWS_WITH(reread(folder.write("a.dump", content)), ContainsSubstring("format version 9"));
}

TEST_CASE("sections that a reader does not know are skipped, and absurd counts are refused") {
  const ScratchFolder folder;
  const auto withValue = [&](const std::string& name, std::uint64_t value) {
    AtomicFile file(folder.path() + "/a.dump");
    SectionWriter sections(file.descriptor(), Storage::Compressed);
    writeSnapshotSections(smallShop(), sections);
    ArchiveWriter(sections).value(name, value);
    sections.finish();
    file.commit();
    return reread(folder.path() + "/a.dump");
  };
  CHECK(withValue("future.fact", 1).objects.size() == 4);
  CHECK_THROWS_WITH(withValue("types", std::uint64_t{1} << 50), ContainsSubstring("table types claims"));
}

TEST_CASE("a file whose checksums are right is still checked for sense") {
  const ScratchFolder folder;
  const auto problemAfter = [&](const auto& spoil) {
    Snapshot snapshot = smallShop();
    spoil(snapshot);
    return reread(folder.write("a.dump", snapshot));
  };
  CHECK_THROWS_WITH(problemAfter([](Snapshot& heap) { heap.objects.targets[0] = ObjectId{99}; }),
                    ContainsSubstring("references.target"));
  CHECK_THROWS_WITH(problemAfter([](Snapshot& heap) { heap.roots.front().field = FieldId{99}; }),
                    ContainsSubstring("roots.field"));
  CHECK_THROWS_WITH(problemAfter([](Snapshot& heap) { heap.types.front().base = TypeId{0}; }),
                    ContainsSubstring("inherits from itself"));
  CHECK_THROWS_WITH(problemAfter([](Snapshot& heap) { heap.objects.lengths.removeLast(); }),
                    ContainsSubstring("differ in length"));
  CHECK_THROWS_WITH(problemAfter([](Snapshot& heap) { heap.objects.runObjects[0] = ObjectId{1}; }),
                    ContainsSubstring("no address"));
}

TEST_CASE("a file appears whole and private, or not at all") {
  const ScratchFolder folder;
  AtomicFile(folder.path() + "/abandoned").write(asBytes("half"));
  CHECK(std::filesystem::is_empty(folder.path()));
  folder.write("kept", "old");
  const std::string path = folder.write("kept", "new");
  CHECK(contentOf(path) == "new");
  CHECK((MappedFile::open(path)->status().st_mode & 0777) == 0600);
}

TEST_CASE("the checksum is XXH3") {
  CHECK(checksum({}) == 0x2D06800538D394C2);
}

TEST_CASE("addresses lead to objects and back") {
  const Snapshot snapshot = randomHeap(2, 300, 2);
  snapshot.visitAddresses(snapshot.objects.ids(), [&](ObjectId object, Address address) {
    REQUIRE(snapshot.addressOf(object) == address);
    REQUIRE(snapshot.objectAt(address) == object);
    REQUIRE(snapshot.objectAt(address + (snapshot.sizeOf(object) - 1)) == object);
  });
  CHECK_FALSE(isSome(snapshot.objectAt(snapshot.gc.regions[0].start - 1)));
  CHECK_FALSE(isSome(snapshot.objectAt(snapshot.gc.regions[0].end)));
}

}  // namespace
}  // namespace gcdump
