#include "dumpfmt/metadata/tables.hpp"

#include <algorithm>
#include <bit>
#include <initializer_list>

namespace gcdump::metadata {
namespace {

// clang-format off
/// What a column holds. With kRowOf set, the rest of the code is the table that it indexes.
enum ColumnCode : std::uint8_t {
  kNoColumn, kU16, kU32, kString, kGuid, kBlob,
  kTypeDefOrRef, kHasConstant, kHasAttribute, kHasMarshal, kHasSecurity, kMemberParent, kHasSemantics,
  kMethodDefOrRef, kMemberForwarded, kImplementation, kAttributeType, kResolutionScope, kTypeOrMethodDef,
  kRowOf = 0x80,
};

using enum Table;

/// The tables that each coded index chooses from, in the order of the codes from kTypeDefOrRef on.
const std::initializer_list<Table> kCodedIndexes[] = {  // NOLINT(modernize-avoid-c-arrays)
    {TypeDef, TypeRef, TypeSpec},
    {Field, Param, Property},
    {MethodDef, Field, TypeRef, TypeDef, Param, InterfaceImpl, MemberRef, Module, DeclSecurity, Property, Event,
     StandAloneSig, ModuleRef, TypeSpec, Assembly, AssemblyRef, File, ExportedType, ManifestResource,
     GenericParam, GenericParamConstraint, MethodSpec},
    {Field, Param},
    {TypeDef, MethodDef, Assembly},
    {TypeDef, TypeRef, ModuleRef, MethodDef, TypeSpec},
    {Event, Property},
    {MethodDef, MemberRef},
    {Field, MethodDef},
    {File, AssemblyRef, ExportedType},
    {Unused, Unused, MethodDef, MemberRef, Unused},
    {Module, ModuleRef, AssemblyRef, TypeRef},
    {TypeDef, MethodDef},
};

constexpr auto kSchema = [] {
  std::array<std::array<std::uint8_t, 9>, 64> schema{};
  const auto of = [&](Table table) -> auto& { return schema[raw(table)]; };
  const auto row = [](Table table) { return static_cast<std::uint8_t>(kRowOf | raw(table)); };
  of(Module) = {kU16, kString, kGuid, kGuid, kGuid};
  of(TypeRef) = {kResolutionScope, kString, kString};
  of(TypeDef) = {kU32, kString, kString, kTypeDefOrRef, row(Field), row(MethodDef)};
  of(FieldPtr) = {row(Field)};
  of(Field) = {kU16, kString, kBlob};
  of(MethodPtr) = {row(MethodDef)};
  of(MethodDef) = {kU32, kU16, kU16, kString, kBlob, row(Param)};
  of(ParamPtr) = {row(Param)};
  of(Param) = {kU16, kU16, kString};
  of(InterfaceImpl) = {row(TypeDef), kTypeDefOrRef};
  of(MemberRef) = {kMemberParent, kString, kBlob};
  of(Constant) = {kU16, kHasConstant, kBlob};
  of(CustomAttribute) = {kHasAttribute, kAttributeType, kBlob};
  of(FieldMarshal) = {kHasMarshal, kBlob};
  of(DeclSecurity) = {kU16, kHasSecurity, kBlob};
  of(ClassLayout) = {kU16, kU32, row(TypeDef)};
  of(FieldLayout) = {kU32, row(Field)};
  of(StandAloneSig) = {kBlob};
  of(EventMap) = {row(TypeDef), row(Event)};
  of(EventPtr) = {row(Event)};
  of(Event) = {kU16, kString, kTypeDefOrRef};
  of(PropertyMap) = {row(TypeDef), row(Property)};
  of(PropertyPtr) = {row(Property)};
  of(Property) = {kU16, kString, kBlob};
  of(MethodSemantics) = {kU16, row(MethodDef), kHasSemantics};
  of(MethodImpl) = {row(TypeDef), kMethodDefOrRef, kMethodDefOrRef};
  of(ModuleRef) = {kString};
  of(TypeSpec) = {kBlob};
  of(ImplMap) = {kU16, kMemberForwarded, kString, row(ModuleRef)};
  of(FieldRva) = {kU32, row(Field)};
  of(EncLog) = {kU32, kU32};
  of(EncMap) = {kU32};
  of(Assembly) = {kU32, kU16, kU16, kU16, kU16, kU32, kBlob, kString, kString};
  of(AssemblyProcessor) = {kU32};
  of(AssemblyOs) = {kU32, kU32, kU32};
  of(AssemblyRef) = {kU16, kU16, kU16, kU16, kU32, kBlob, kString, kString, kBlob};
  of(AssemblyRefProcessor) = {kU32, row(AssemblyRef)};
  of(AssemblyRefOs) = {kU32, kU32, kU32, row(AssemblyRef)};
  of(File) = {kU32, kString, kBlob};
  of(ExportedType) = {kU32, kU32, kString, kString, kImplementation};
  of(ManifestResource) = {kU32, kU32, kString, kImplementation};
  of(NestedClass) = {row(TypeDef), row(TypeDef)};
  of(GenericParam) = {kU16, kU16, kTypeOrMethodDef, kString};
  of(MethodSpec) = {kMethodDefOrRef, kBlob};
  of(GenericParamConstraint) = {row(GenericParam), kTypeDefOrRef};
  of(Document) = {kBlob, kGuid, kBlob, kGuid};
  of(MethodDebugInformation) = {row(Document), kBlob};
  return schema;
}();
// clang-format on

constexpr std::uint32_t kRootSignature = 0x424a5342;  // "BSJB"
constexpr std::uint8_t kHasExtraWord = 0x40;
constexpr std::size_t kGuidSize = 16;
constexpr std::size_t kMaxIdentifierLength = 4096;

unsigned tagBits(std::initializer_list<Table> choices) {
  return std::bit_width(choices.size() - 1);
}

std::string_view readStreamName(Cursor& cursor) {
  const std::string_view first = asText(cursor.take(4));
  std::string_view name = first;
  while (name.back() != '\0') name = {first.data(), name.size() + cursor.take(4).size()};
  return name.substr(0, name.find('\0'));
}

}  // namespace

std::uint32_t readCompressed(Cursor& cursor) {
  const std::uint32_t first = cursor.read<std::uint8_t>();
  if (first < 0x80) return first;
  if (first >= 0xe0) cursor.fail("has a malformed number");
  std::uint32_t value = first & 0x3f;
  for (const std::byte next : cursor.take(first < 0xc0 ? 1 : 3)) value = value << 8 | raw(next);
  return value;
}

std::int32_t readCompressedSigned(Cursor& cursor) {
  const std::size_t start = cursor.offset();
  const auto rotated = static_cast<std::int32_t>(readCompressed(cursor));
  const std::size_t size = cursor.offset() - start;
  const int magnitudeBits = size == 4 ? 28 : static_cast<int>(size * 7 - 1);
  return (rotated >> 1) - ((rotated & 1) << magnitudeBits);
}

Tables::Tables(Bytes root) {
  Cursor cursor(root, "metadata");
  if (cursor.read<std::uint32_t>() != kRootSignature) cursor.fail("has no signature");
  const auto versionLength = cursor.seek(12).read<std::uint32_t>();
  cursor.take(std::uint64_t{versionLength} + 2);
  Bytes tables;
  for (auto count = cursor.read<std::uint16_t>(); count > 0; --count) {
    const auto offset = cursor.read<std::uint32_t>();
    const auto size = cursor.read<std::uint32_t>();
    const Bytes stream = Cursor(root, "a metadata stream").seek(offset).take(size);
    const std::string_view name = readStreamName(cursor);
    if (name == "#~" || name == "#-") tables = stream;
    if (name == "#Strings") strings_ = stream;
    if (name == "#Blob") blobs_ = stream;
    if (name == "#GUID") guids_ = stream;
    if (name == "#Pdb") pdb_ = stream;
  }
  readTables(tables);
}

void Tables::readTables(Bytes stream) {
  Cursor cursor(stream, "the metadata's table stream");
  const auto heapSizes = cursor.seek(6).read<std::uint8_t>();
  const auto present = cursor.seek(8).read<std::uint64_t>();
  cursor.seek(24);
  for (std::size_t table = 0; table < tables_.size(); ++table) {
    if ((present >> table & 1) != 0) tables_[table].rowCount = cursor.read<std::uint32_t>();
    if (tables_[table].rowCount != rowOf(tables_[table].rowCount)) cursor.fail("has too many rows");
  }
  if ((heapSizes & kHasExtraWord) != 0) cursor.take(4);
  for (std::size_t table = 0; table < tables_.size(); ++table) {
    Layout& layout = tables_[table];
    for (std::size_t column = 0; column < kMaxColumns; ++column) {
      layout.offsets[column + 1] = layout.offsets[column] + widthOf(kSchema[table][column], heapSizes);
    }
    layout.rows = cursor.take(std::uint64_t{layout.rowCount} * layout.offsets.back());
  }
}

std::uint8_t Tables::widthOf(std::uint8_t columnCode, std::uint8_t heapSizes) const {
  if (columnCode <= kU32) return columnCode * 2;
  if (columnCode <= kBlob) return (heapSizes >> (columnCode - kString) & 1) != 0 ? 4 : 2;
  if (columnCode >= kRowOf) return tables_[columnCode - kRowOf].rowCount > 0xffff ? 4 : 2;
  const auto choices = kCodedIndexes[columnCode - kTypeDefOrRef];
  const auto isLarge = [&](Table table) { return rowCount(table) > 0xffffU >> tagBits(choices); };
  return std::ranges::any_of(choices, isLarge) ? 4 : 2;
}

std::uint32_t Tables::value(Token row, Attribute attribute) const {
  const Layout& layout = tables_[raw(attribute.table)];
  if (tableOf(row) != attribute.table || rowOf(row) - 1 >= layout.rowCount) return 0;
  const std::size_t start = layout.offsets[attribute.column];
  std::uint32_t stored = 0;
  std::memcpy(&stored, &layout.rows[std::size_t{rowOf(row) - 1} * layout.offsets.back() + start],
              layout.offsets[attribute.column + 1] - start);

  const std::uint8_t code = kSchema[raw(attribute.table)][attribute.column];
  if (code <= kBlob) return stored;
  if (code >= kRowOf) return makeToken(static_cast<Table>(code - kRowOf), stored);
  const auto choices = kCodedIndexes[code - kTypeDefOrRef];
  const std::uint32_t tag = stored & ((1U << tagBits(choices)) - 1);
  return tag < choices.size() ? makeToken(choices.begin()[tag], stored >> tagBits(choices)) : 0;
}

std::string_view Tables::text(Token row, Attribute attribute) const {
  const std::size_t start = std::min<std::size_t>(value(row, attribute), strings_.size());
  // A row that does not exist gives 0 too, and damage may have put a name there.
  if (start == 0) return {};
  const std::string_view rest = asText(strings_).substr(start, kMaxIdentifierLength);
  return rest.substr(0, rest.find('\0'));
}

Bytes Tables::guid(Token row, Attribute attribute) const {
  const std::size_t index = value(row, attribute) - 1;
  return index < guids_.size() / kGuidSize ? guids_.subspan(index * kGuidSize, kGuidSize) : Bytes{};
}

Bytes Tables::blobAt(std::uint32_t index) const {
  if (index >= blobs_.size()) return {};
  try {
    Cursor cursor(blobs_.subspan(index), "a blob");
    return cursor.take(readCompressed(cursor));
  } catch (const Error&) {
    return {};
  }
}

}  // namespace gcdump::metadata
