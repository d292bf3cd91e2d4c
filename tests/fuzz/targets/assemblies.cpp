#include "analyzer/code/finalizer_verdict.hpp"
#include "dumpfmt/metadata/il.hpp"
#include "dumpfmt/metadata/portable_pdb.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace gcdump {
namespace {

using metadata::Token;

/// Calls `visit` for a table's first rows, and for those just outside it.
void visitRows(const metadata::Tables& tables, metadata::Table table,
               const std::function<void(Token)>& visit) {
  constexpr std::uint32_t kMaxRows = 40;
  for (std::uint32_t row = 0; row <= std::min(tables.rowCount(table) + 1, kMaxRows); ++row) {
    visit(makeToken(table, row));
  }
}

void readDefinitions(const metadata::Definitions& module) {
  const std::array context = {metadata::nameUnknown()};
  module.assemblyName();
  module.moduleVersionId();
  for (const metadata::Table table :
       {metadata::Table::TypeDef, metadata::Table::TypeRef, metadata::Table::TypeSpec}) {
    visitRows(module, table, [&](Token type) {
      readTypeToken(module, type, context);
      genericDefinitionOf(module, type);
      module.methodsOf(type);
      module.eventsOf(type);
    });
  }
  visitRows(module, metadata::Table::Field, [&](Token field) {
    metadata::plainFieldName(module.text(field, metadata::kFieldName));
    readFieldType(module, field, context);
  });
  visitRows(module, metadata::Table::MethodDef, [&](Token method) {
    module.ownerOf(method);
    readMethodSignature(module, module.blob(method, metadata::kMethodSignature), context);
  });
}

void readLines(const metadata::PortablePdb& pdb) {
  for (std::uint32_t row = 0; row < 60; ++row) pdb.lineAt(makeToken(metadata::Table::MethodDef, row), ~0U);
}

}  // namespace

void fuzzAssembly(Bytes input) {
  if (!asText(input).starts_with("MZ")) return readDefinitions(metadata::Definitions(input));
  const Memory memory({{Address{}, input}});
  std::vector<Column<std::byte>> copies;
  const metadata::PeImage image(
      [&](std::uint64_t offset, std::uint64_t size) { return memory.gather(Address{offset}, size, copies); });
  const metadata::Definitions module(image.metadata());
  readDefinitions(module);
  if (const auto pdb = metadata::PortablePdb::find(image, "")) readLines(*pdb);
  visitRows(module, metadata::Table::MethodDef, [&](Token method) {
    const std::uint32_t rva = module.value(method, metadata::kMethodRva);
    if (rva != 0) metadata::readMethodBody(image.at(rva, ~0U));
  });
}

void fuzzPdb(Bytes input) {
  readLines(metadata::PortablePdb(input, nullptr));
}

std::vector<std::string> metadataSeeds() {
  MetadataBuilder builder;
  builder.addType("Lib", "Map`2");
  builder.addField("<Items>k__BackingField", {0x1d, 0x15, 0x11, 0x08, 2, 0x0e, 0x13, 0});
  builder.addRow(metadata::Table::MethodDef,
                 {0, 0, 0, 0, builder.text("Add"), builder.blob({0x20, 1, 1, 0x1c}), 1});
  builder.addType("", "Entry");
  builder.addRow(metadata::Table::NestedClass, {2, 1});
  builder.addRow(metadata::Table::Document, {builder.blob({'/', 1, 1}), 0, 0, 0});
  builder.addRow(metadata::Table::MethodDebugInformation,
                 {1, builder.blob({0, 2, 0, 4, 10, 1, 3, 1, 0, 2, 0})});
  return {builder.build()};
}

/// The body is both a finalizer, and the method with one parameter that its token 1 calls.
void fuzzIl(Bytes input) {
  const metadata::MethodBody body = metadata::readMethodBody(input);
  Method method{.il = {asText(body.code).begin(), asText(body.code).end()},
                .finallyBlocks = body.finallyBlocks};
  Snapshot snapshot;
  const TypeId type = snapshot.types.add({.finalizer = snapshot.methods.add(method)});
  method.parameterCount = 1;
  const MethodId callee = snapshot.methods.add(method);
  for (const MethodId caller : snapshot.methods.ids())
    snapshot.finalizerCalls.push_back({type, caller, 1, callee});
  judgeFinalizer(snapshot, type);
}

std::vector<std::string> ilSeeds() {
  using std::string_literals::operator""s;
  return {"\x2e\x03\x2c\x07\x02\x16\x6f\x01\0\0\0\x2a"s,
          "\x0b\x30\x08\0\x04\0\0\0\0\0\0\0\xde\x01\xdc\x2a\x01\x10\0\0\x02\0\0\0\x02\x02\0\x01\0\0\0\0"s};
}

}  // namespace gcdump
