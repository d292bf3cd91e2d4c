#include "dumpfmt/metadata/portable_pdb.hpp"
#include "dumpfmt/metadata/signature.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/metadata_builder.hpp"

namespace gcdump::metadata {
namespace {

using Blob = std::vector<std::uint8_t>;

/// In a module whose types are 1 Lib.Map`2, 2 Map`2.Entry, and the reference 1 System.Guid.
TypeNamePtr fieldType(const Blob& signature, TypeArguments context = {}) {
  MetadataBuilder builder;
  builder.addType("Lib", "Map`2");
  builder.addType("", "Entry");
  builder.addRow(Table::NestedClass, {2, 1});
  builder.addRow(Table::TypeRef, {0, builder.text("Guid"), builder.text("System")});
  const Token field = builder.addField("field", signature);
  const std::string bytes = builder.build();
  return readFieldType(Definitions(asBytes(bytes)), field, context);
}

}  // namespace

TEST_CASE("a type that does not exist has no name, whatever the strings start with") {
  MetadataBuilder builder;
  builder.text("First");
  std::string bytes = builder.build();
  bytes[bytes.find("First") - 1] = 'X';
  CHECK(Definitions(asBytes(bytes)).nestedNames(makeToken(Table::TypeDef, 0x450000)).empty());
}

TEST_CASE("compressed integers read as in the standard's examples") {
  const Blob bytes = {0x03, 0x80, 0x80, 0xbf, 0xff, 0xc0, 0x00, 0x40, 0x00,
                      0x06, 0x7b, 0x80, 0x01, 0xc0, 0x00, 0x00, 0x01};
  Cursor cursor(std::as_bytes(std::span(bytes)), "numbers");
  for (const std::uint32_t expected : {3, 0x80, 0x3fff, 0x4000}) CHECK(readCompressed(cursor) == expected);
  for (const int expected : {3, -3, -8192, -268435456}) CHECK(readCompressedSigned(cursor) == expected);
}

TEST_CASE("signatures are spelled as in C#") {
  CHECK(fieldType({0x1d, 0x14, 0x08, 2, 0, 0})->text == "System.Int32[,][]");
  CHECK(fieldType({0x0f, 0x1f, 0x05, 0x05})->text == "System.Byte*");
  CHECK(fieldType({0x1b, 0, 1, 0x01, 0x08})->text == "delegate*");
  const std::array context = {namePlain("Shop.Order", Semantics::Reference)};
  const TypeNamePtr entry = fieldType({0x15, 0x11, 0x08, 2, 0x11, 0x05, 0x13, 0}, context);
  CHECK(entry->text == "Lib.Map<System.Guid, Shop.Order>.Entry");
  CHECK(entry->layoutKey == "Lib.Map<System.Guid, __Canon>.Entry");
}

TEST_CASE("a malformed signature reads as unknown") {
  Blob deep(kMaxTypeDepth + 1, 0x1d);
  deep.push_back(0x08);
  for (const Blob& signature : {Blob{}, Blob{0x77}, Blob{0x12, 0x40}, Blob{0x15, 0x12, 0x04, 0x7f}, deep}) {
    CHECK(fieldType(signature)->text == "?");
  }
}

TEST_CASE("names that double at each level stay bounded") {
  const std::array<std::string, 1> pair = {"Pair`2"};
  TypeNamePtr name = nameUnknown();
  for (int level = 0; level < kMaxTypeDepth; ++level)
    name = nameDefinition(pair, {name, name}, Semantics::Value);
  CHECK(name->text.size() < 20'000);
  CHECK(name->text.ends_with("..."));
}

TEST_CASE("methods belong to the type whose list they are in") {
  MetadataBuilder builder;
  const auto addMethod = [&] { return builder.addRow(Table::MethodDef, {0, 0, 0, 0, 0, 0, 0}); };
  const Token first = builder.addType("", "First");
  const std::vector methods = {addMethod(), addMethod()};
  const Token empty = builder.addType("", "Empty");
  const Token last = builder.addType("", "Last");
  const Token lastMethod = addMethod();
  builder.addRow(Table::NestedClass, {1, 1});
  const std::string bytes = builder.build();
  const Definitions module(asBytes(bytes));
  CHECK(module.methodsOf(first) == methods);
  CHECK(module.methodsOf(empty).empty());
  CHECK(module.methodsOf(last) == std::vector{lastMethod});
  CHECK(module.ownerOf(methods[1]) == first);
  CHECK(module.ownerOf(lastMethod) == last);
  CHECK(module.nestedNames(first).size() < 100);  // It encloses itself.
}

TEST_CASE("cut metadata is refused") {
  MetadataBuilder builder;
  builder.addType("", "Type");
  const std::string bytes = builder.build();
  for (std::size_t size = 0; size < bytes.size(); ++size)
    CHECK_THROWS_AS(Tables(asBytes(bytes).first(size)), Error);
}

TEST_CASE("a PDB gives the line of the last visible statement") {
  MetadataBuilder builder;
  const auto part = [&](std::string_view text) {
    return static_cast<std::uint8_t>(builder.blob({text.begin(), text.end()}));
  };
  builder.addRow(Table::Document, {builder.blob({'/', 0, part("src"), part("a.cs")}), 0, 0, 0});
  builder.addRow(Table::Document, {builder.blob({0, part("b.cs")}), 0, 0, 0});
  // At IL 2 line 10; at 5 hidden; at 8 line 7; then in the other document at 9 line 9.
  builder.addRow(Table::MethodDebugInformation,
                 {1, builder.blob({0, 2, 0, 4, 10, 1, 3, 0, 0, 3, 1, 0, 0x7b, 0, 0, 2, 1, 0, 1, 4, 0})});
  const std::string bytes = builder.build();
  const PortablePdb pdb(asBytes(bytes), nullptr);
  const auto at = [&](std::uint32_t offset) {
    const SourceLine source = pdb.lineAt(makeToken(Table::MethodDef, 1), offset).value();
    return source.file + ":" + std::to_string(source.line);
  };
  CHECK(at(0) == "/src/a.cs:10");
  CHECK(at(7) == "/src/a.cs:10");
  CHECK(at(8) == "/src/a.cs:7");
  CHECK(at(100) == "b.cs:9");
  CHECK_FALSE(pdb.lineAt(makeToken(Table::MethodDef, 2), 0));
}

}  // namespace gcdump::metadata
