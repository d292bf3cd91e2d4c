// The streams, tables and heaps of ECMA-335 metadata (partition II, 22 and 24), and of portable PDBs.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "dumpfmt/base/cursor.hpp"
#include "dumpfmt/base/ids.hpp"

namespace gcdump::metadata {

// clang-format off
enum class Table : std::uint8_t {
  Module, TypeRef, TypeDef, FieldPtr, Field, MethodPtr, MethodDef, ParamPtr, Param, InterfaceImpl, MemberRef,
  Constant, CustomAttribute, FieldMarshal, DeclSecurity, ClassLayout, FieldLayout, StandAloneSig, EventMap,
  EventPtr, Event, PropertyMap, PropertyPtr, Property, MethodSemantics, MethodImpl, ModuleRef, TypeSpec,
  ImplMap, FieldRva, EncLog, EncMap, Assembly, AssemblyProcessor, AssemblyOs, AssemblyRef,
  AssemblyRefProcessor, AssemblyRefOs, File, ExportedType, ManifestResource, NestedClass, GenericParam,
  MethodSpec, GenericParamConstraint, Document = 0x30, MethodDebugInformation, Unused = 0x3f,
};
// clang-format on

/// A table in the top byte, and below it a row counted from 1.
using Token = std::uint32_t;

constexpr Token makeToken(Table table, std::uint32_t row) {
  return Token{raw(table)} << 24 | (row & 0xffffff);
}
constexpr Table tableOf(Token token) {
  return static_cast<Table>(token >> 24);
}
constexpr std::uint32_t rowOf(Token token) {
  return token & 0xffffff;
}

struct Attribute {
  Table table;
  std::uint8_t column;
};

inline constexpr Attribute kModuleMvid{Table::Module, 2}, kAssemblyName{Table::Assembly, 7};
inline constexpr Attribute kTypeRefScope{Table::TypeRef, 0}, kTypeRefName{Table::TypeRef, 1},
    kTypeRefNamespace{Table::TypeRef, 2};
inline constexpr Attribute kTypeName{Table::TypeDef, 1}, kTypeNamespace{Table::TypeDef, 2},
    kTypeMethods{Table::TypeDef, 5}, kTypeSpecSignature{Table::TypeSpec, 0};
inline constexpr Attribute kFieldFlags{Table::Field, 0}, kFieldName{Table::Field, 1},
    kFieldSignature{Table::Field, 2};
inline constexpr Attribute kMethodRva{Table::MethodDef, 0}, kMethodFlags{Table::MethodDef, 2},
    kMethodName{Table::MethodDef, 3}, kMethodSignature{Table::MethodDef, 4},
    kMethodSpecMethod{Table::MethodSpec, 0};
inline constexpr Attribute kMemberRefParent{Table::MemberRef, 0}, kMemberRefName{Table::MemberRef, 1},
    kMemberRefSignature{Table::MemberRef, 2};
inline constexpr Attribute kEventMapType{Table::EventMap, 0}, kEventMapEvents{Table::EventMap, 1},
    kEventName{Table::Event, 1}, kEventType{Table::Event, 2};
inline constexpr Attribute kNestedType{Table::NestedClass, 0}, kEnclosingType{Table::NestedClass, 1};
inline constexpr Attribute kGenericParamName{Table::GenericParam, 3};
inline constexpr Attribute kDocumentName{Table::Document, 0},
    kDebugDocument{Table::MethodDebugInformation, 0}, kSequencePoints{Table::MethodDebugInformation, 1};

/// ECMA-335's unsigned integer of one, two or four bytes.
std::uint32_t readCompressed(Cursor& cursor);
std::int32_t readCompressedSigned(Cursor& cursor);

/// A view of metadata that someone else owns. After construction nothing throws: a token of another table, or
/// a row or heap index that is out of range, reads as 0 or empty.
class Tables {
 public:
  Tables() = default;
  /// Throws an Error unless `root` starts with a well-formed header and list of streams.
  explicit Tables(Bytes root);

  std::uint32_t rowCount(Table table) const { return tables_[raw(table)].rowCount; }
  /// A plain number, or a token where the column refers to a row.
  std::uint32_t value(Token row, Attribute attribute) const;
  std::string_view text(Token row, Attribute attribute) const;
  Bytes blob(Token row, Attribute attribute) const { return blobAt(value(row, attribute)); }
  Bytes guid(Token row, Attribute attribute) const;
  Bytes blobAt(std::uint32_t index) const;
  /// Empty but in a portable PDB, where it starts with the PDB's id.
  Bytes pdbStream() const { return pdb_; }

 private:
  static constexpr std::size_t kMaxColumns = 9;
  struct Layout {
    Bytes rows;
    std::uint32_t rowCount = 0;
    /// Where each column starts in a row. Entries after the last column give the row's size.
    std::array<std::uint8_t, kMaxColumns + 1> offsets{};
  };

  void readTables(Bytes stream);
  std::uint8_t widthOf(std::uint8_t columnCode, std::uint8_t heapSizes) const;

  std::array<Layout, 64> tables_{};
  Bytes strings_, blobs_, guids_, pdb_;
};

}  // namespace gcdump::metadata
