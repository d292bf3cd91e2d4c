// What a module's metadata says of the types that it defines.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "dumpfmt/metadata/tables.hpp"

namespace gcdump::metadata {

class Definitions : public Tables {
 public:
  Definitions() = default;
  explicit Definitions(Bytes root);

  std::string_view assemblyName() const { return text(makeToken(Table::Assembly, 1), kAssemblyName); }
  Bytes moduleVersionId() const { return guid(makeToken(Table::Module, 1), kModuleMvid); }

  /// The names of a TypeDef or TypeRef and of the types around it, outermost first and with its namespace:
  /// "System.Collections.Generic.List`1", "Enumerator". Empty for a token that names no type.
  std::vector<std::string> nestedNames(Token type) const;
  std::vector<Token> methodsOf(Token type) const { return listOf(type, kTypeMethods, Table::MethodPtr); }
  std::vector<Token> eventsOf(Token type) const;
  /// The TypeDef that declares a MethodDef, or 0.
  Token ownerOf(Token method) const;

 private:
  std::vector<Token> listOf(Token owner, Attribute first, Table pointers) const;

  /// By the row of a TypeDef; 0 for one that is not nested.
  std::vector<Token> enclosingTypes_;
  std::unordered_map<Token, Token> eventMaps_;
};

/// Drops what conventions and compilers add to a field's name, and its case: "m_isDisposed", "_isDisposed"
/// and "<IsDisposed>k__BackingField" all give "isdisposed".
std::string plainFieldName(std::string_view name);

}  // namespace gcdump::metadata
