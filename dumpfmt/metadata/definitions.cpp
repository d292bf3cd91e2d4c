#include "dumpfmt/metadata/definitions.hpp"

#include <algorithm>

namespace gcdump::metadata {
namespace {

constexpr std::size_t kMaxEnclosingTypes = 64;

}  // namespace

// Emitted modules leave these two tables unsorted, so they are indexed rather than searched.
Definitions::Definitions(Bytes root) : Tables(root), enclosingTypes_(rowCount(Table::TypeDef) + 1) {
  for (std::uint32_t row = 1; row <= rowCount(Table::NestedClass); ++row) {
    const Token nesting = makeToken(Table::NestedClass, row);
    const std::uint32_t nested = rowOf(value(nesting, kNestedType));
    if (nested < enclosingTypes_.size()) enclosingTypes_[nested] = value(nesting, kEnclosingType);
  }
  for (std::uint32_t row = 1; row <= rowCount(Table::EventMap); ++row) {
    const Token map = makeToken(Table::EventMap, row);
    eventMaps_[value(map, kEventMapType)] = map;
  }
}

std::vector<std::string> Definitions::nestedNames(Token type) const {
  std::vector<std::string> names;
  while (names.size() < kMaxEnclosingTypes) {
    const bool isReference = tableOf(type) == Table::TypeRef;
    const std::string_view name = text(type, isReference ? kTypeRefName : kTypeName);
    if (name.empty()) break;
    const std::string_view space = text(type, isReference ? kTypeRefNamespace : kTypeNamespace);
    names.insert(names.begin(), std::string(space).append(space.empty() ? "" : ".").append(name));
    // A type that has a name is within its table.
    type = isReference ? value(type, kTypeRefScope) : enclosingTypes_[rowOf(type)];
  }
  return names;
}

std::vector<Token> Definitions::eventsOf(Token type) const {
  const auto map = eventMaps_.find(type);
  if (map == eventMaps_.end()) return {};
  return listOf(map->second, kEventMapEvents, Table::EventPtr);
}

Token Definitions::ownerOf(Token method) const {
  std::uint32_t position = rowOf(method);
  for (std::uint32_t row = 1; row <= rowCount(Table::MethodPtr); ++row) {
    if (value(makeToken(Table::MethodPtr, row), {Table::MethodPtr, 0}) == method) position = row;
  }
  // The last type whose list starts at or before the method.
  std::uint32_t low = 0;
  for (std::uint32_t high = rowCount(Table::TypeDef); low < high;) {
    const std::uint32_t middle = (low + high + 1) / 2;
    if (rowOf(value(makeToken(Table::TypeDef, middle), kTypeMethods)) <= position) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low == 0 ? 0 : makeToken(Table::TypeDef, low);
}

/// A list runs up to the start of the next owner's. A table of pointers, if present, reorders its members.
std::vector<Token> Definitions::listOf(Token owner, Attribute first, Table pointers) const {
  const Token start = value(owner, first);
  if (rowOf(start) == 0) return {};
  const bool isIndirect = rowCount(pointers) != 0;
  std::uint32_t end = rowCount(isIndirect ? pointers : tableOf(start)) + 1;
  if (const Token next = value(owner + 1, first); next != 0) end = std::min(end, rowOf(next));
  std::vector<Token> members;
  for (std::uint32_t row = rowOf(start); row < end; ++row) {
    members.push_back(isIndirect ? value(makeToken(pointers, row), {pointers, 0})
                                 : makeToken(tableOf(start), row));
  }
  return members;
}

std::string plainFieldName(std::string_view name) {
  if (name.starts_with('<') && (name.ends_with(">k__BackingField") || name.ends_with(">P")))
    name = name.substr(1, name.rfind('>') - 1);
  if (name.starts_with("m_") || name.starts_with("s_")) name.remove_prefix(2);
  std::string plain;
  for (const char letter : name) {
    if (letter != '_')
      plain += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return plain;
}

}  // namespace gcdump::metadata
