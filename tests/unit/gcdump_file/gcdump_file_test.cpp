#include "tests/support/catch.hpp"
#include "tests/unit/gcdump_file/graph_file.hpp"

namespace gcdump::perfview {
namespace {

using Totals = std::map<std::string, std::pair<int, int>>;

/// A static event with one subscriber, a local, and one dead object.
GraphFile shopFile(const std::string& staticName = "System.EventHandler.Changed") {
  GraphFile file;
  const int name = file.object("System.String", 0x3000, 26);
  const int order = file.object("Shop.Order", 0x1000, 24, {name});
  const int handler = file.object("System.EventHandler", 0x1018, 64, {order});
  const int statics = file.object("System.Object[] (Bytes > 1K)", 0x9000, 2072, {handler});
  const int local = file.object("System.Object[]", 0x2000, 32, {name});
  file.object("Shop.Dead", 0x4000, 24, {order});
  file.group("[.NET Roots]",
             {file.group("[static vars]", {file.group("[static var " + staticName + "]", {handler})}),
              file.group("[local vars]", {local, file.undefined(0)}),
              file.group("[other roots]", {file.group("[strong Handles]", {statics})})});
  return file;
}

const Root& rootOfKind(const Snapshot& snapshot, RootKind kind) {
  const auto root = std::ranges::find(snapshot.roots, kind, &Root::kind);
  REQUIRE(root != snapshot.roots.end());
  return *root;
}

TEST_CASE("varints are signed, with the most significant group first") {
  const auto encode = [](std::int32_t value) {
    Column<std::byte> bytes;
    writeVarint(bytes, value);
    return std::string(asText(bytes.span()));
  };
  CHECK(encode(-1) == "\x7f");
  CHECK(encode(64) == "\x80\x40");
  CHECK(encode(-65) == "\xff\x3f");
  for (const std::int32_t value : {0, 63, -64, 8191, 8192, -8193, 1 << 27, INT32_MAX, INT32_MIN}) {
    const std::string bytes = encode(value);
    Cursor cursor(asBytes(bytes), "test");
    CHECK(readVarint(cursor) == value);
    CHECK(cursor.remaining() == 0);
  }
}

TEST_CASE("objects come out in address order, with groups left out and size classes merged") {
  const Snapshot snapshot = shopFile().read();
  CHECK(totalsByName(snapshot) == Totals{{"Shop.Dead", {1, 24}},
                                         {"Shop.Order", {1, 24}},
                                         {"System.EventHandler", {1, 64}},
                                         {"System.Object[]", {2, 2104}},
                                         {"System.String", {1, 26}}});
  const ObjectId handler = snapshot.objectAt(Address{0x1018});
  CHECK(snapshot.typeOf(handler).kind == TypeKind::Delegate);
  CHECK(snapshot.modules[snapshot.typeOf(handler).module].assembly == "Shop");
  REQUIRE(snapshot.objects.targetsOf(handler).size() == 1);
  CHECK(snapshot.addressOf(snapshot.objects.targetsOf(handler)[0]) == Address{0x1000});
  CHECK(snapshot.roots.size() == 3);
  CHECK(snapshot.addressOf(rootOfKind(snapshot, RootKind::Stack).object) == Address{0x2000});
  CHECK(rootOfKind(snapshot, RootKind::Static).container ==
        rootOfKind(snapshot, RootKind::StrongHandle).object);
  CHECK(snapshot.provenance.source == SourceKind::GcDumpFile);
  CHECK(snapshot.provenance.facts == 0);
  CHECK(snapshot.provenance.warnings.empty());
}

TEST_CASE("a static's value type is never passed off as its declaring class") {
  const Snapshot snapshot = shopFile().read();
  const Field& field = snapshot.fields[rootOfKind(snapshot, RootKind::Static).field];
  CHECK(field.name == "Changed");
  CHECK(field.typeName == "System.EventHandler");
  CHECK(!isSome(field.declaringType));
}

TEST_CASE("a static's declaring class is kept where the file has it") {
  const Snapshot snapshot = shopFile("Shop.Cart+Hub.<Shop.IHub.Changed>k__BackingField").read();
  const Field& field = snapshot.fields[rootOfKind(snapshot, RootKind::Static).field];
  CHECK(field.name == "<Shop.IHub.Changed>k__BackingField");
  CHECK(snapshot.types[field.declaringType].name == "Shop.Cart.Hub");
}

TEST_CASE("names keep characters outside ASCII and outside the basic plane") {
  GraphFile file;
  file.group("[.NET Roots]", {file.object("Café.注文𝒳", 0x1000, 24)});
  CHECK_THAT(file.bytes(), ContainsSubstring("\xed\xa0\xb5\xed\xb2\xb3"));
  CHECK(totalsByName(file.read()) == Totals{{"Café.注文𝒳", {1, 24}}});
}

TEST_CASE("a sampled file keeps the rate of each size class, also when it is written again") {
  GraphFile file;
  file.group("[.NET Roots]", {file.object("System.Byte[] (NoPtrs,ElemSize=1)", 0x1000, 24),
                              file.object("System.Byte[] (Bytes > 10K,NoPtrs,ElemSize=1)", 0x2000, 20'000)});
  file.dump.typeMultipliers = {1, 12.5, 1, 1};
  const Snapshot direct = file.read();
  const Snapshot rewritten = roundTrip(direct);
  for (const Snapshot* snapshot : {&direct, &rewritten}) {
    CHECK(snapshot->provenance.typeWeights == std::vector<float>{12.5, 1});
    CHECK(totalsByName(*snapshot) == Totals{{"System.Byte[]", {2, 20'024}}});
    CHECK_THAT(snapshot->provenance.warnings.at(0), ContainsSubstring("sample"));
  }
}

TEST_CASE("a file that lost events is incomplete, and stays so when it is written again") {
  GraphFile file;
  std::vector<int> missing(2000);
  for (std::size_t index = 0; index < missing.size(); ++index)
    missing[index] = file.undefined(0x9000 + index * 24);
  file.group("[.NET Roots]", {file.object("System.Object[]", 0x1000, 16'024, missing)});
  const Snapshot snapshot = file.read();
  CHECK(snapshot.provenance.isIncomplete);
  CHECK(snapshot.provenance.danglingReferences == 2000);
  CHECK(roundTrip(snapshot).provenance.isIncomplete);
}

TEST_CASE("writing keeps live objects, roots and generations, and drops garbage") {
  GraphFile file = shopFile("Shop.Cart.Changed");
  file.dump.regions = {{Address{0x1000}, Address{0x5000}, Generation::Gen1},
                       {Address{0x9000}, Address{0xa000}, Generation::Pinned}};
  const Snapshot original = file.read();
  const Snapshot copy = roundTrip(original);
  Totals live = totalsByName(original);
  live.erase("Shop.Dead");
  CHECK(totalsByName(copy) == live);
  CHECK(copy.roots.size() == 3);
  CHECK(copy.types[copy.fields[rootOfKind(copy, RootKind::Static).field].declaringType].name == "Shop.Cart");
  CHECK(copy.provenance.has(Fact::Generations));
  CHECK(copy.generationOf(copy.objectAt(Address{0x1000})) == Generation::Gen1);
  CHECK(copy.generationOf(copy.objectAt(Address{0x9000})) == Generation::Pinned);
}

TEST_CASE("a frozen object is written although nothing refers to it") {
  Snapshot snapshot = shopFile().read();
  snapshot.gc.regions = {{Address{0x4000}, Address{0x5000}, Generation::Frozen}};
  CHECK(totalsByName(roundTrip(snapshot)).contains("Shop.Dead"));
}

TEST_CASE("a file cut anywhere is refused") {
  const std::string whole = shopFile().bytes();
  for (std::size_t size = kSignature.size(); size < whole.size(); ++size) {
    CHECK_THROWS_WITH(readGcDumpFile(asBytes(whole).first(size)), ContainsSubstring("cut short"));
  }
}

TEST_CASE("a flipped bit gives an error, or a snapshot whose ids are in range") {
  std::string file = shopFile().bytes();
  int refused = 0;
  for (std::size_t bit = 0; bit < file.size() * 8; bit += 3) {
    const auto flip = [&] { file[bit / 8] = static_cast<char>(file[bit / 8] ^ 1 << bit % 8); };
    flip();
    try {
      const Snapshot snapshot = readGcDumpFile(asBytes(file));
      REQUIRE(std::ranges::all_of(snapshot.objects.targets,
                                  [&](ObjectId target) { return raw(target) < snapshot.objects.size(); }));
    } catch (const Error&) {
      ++refused;
    }
    flip();
  }
  CHECK(refused > 100);
}

TEST_CASE("nodes cannot share one record to make a graph larger than the file") {
  GraphFile file;
  file.object("System.Object[]", 8, 824, std::vector<int>(100, 0));
  for (int copy = 0; copy < 100; ++copy) file.repeat();
  CHECK_THROWS_WITH(file.read(), ContainsSubstring("more references than it can hold"));
}

TEST_CASE("a cycle of groups ends") {
  GraphFile file;
  file.group("[.NET Roots]", {file.group("[local vars]", {file.object("Shop.Order", 8, 24), 1, 2})});
  CHECK(file.read().roots.size() == 1);
}

}  // namespace
}  // namespace gcdump::perfview
