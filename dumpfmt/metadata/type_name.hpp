// Types, spelled as in C#.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace gcdump::metadata {

/// Of a signature. The types that a program makes at run time may nest deeper.
inline constexpr int kMaxTypeDepth = 100;

struct TypeName;
using TypeNamePtr = std::shared_ptr<const TypeName>;
using TypeArguments = std::span<const TypeNamePtr>;

struct TypeName {
  std::string text;  ///< Cut at a length, since names can double with each level.
  /// The same for all types that share one layout as fields: each reference type in it reads "__Canon".
  std::string layoutKey;
  std::vector<TypeNamePtr> arguments;
};

enum class Semantics : std::uint8_t { Reference, Value };

TypeNamePtr namePlain(std::string text, Semantics semantics);
/// Deals the arguments out to `nestedNames` by their arity: "Dictionary<K, V>.Entry".
TypeNamePtr nameDefinition(std::span<const std::string> nestedNames, std::vector<TypeNamePtr> arguments,
                           Semantics semantics);
/// Rank 0 is a vector, "[]". An array of rank 1 with bounds reads "[*]".
TypeNamePtr nameArray(const TypeName& element, std::uint32_t rank);
/// `mark` is '*' or '&'.
TypeNamePtr namePointer(const TypeName& target, char mark);
TypeNamePtr nameFunctionPointer();
TypeNamePtr nameUnknown();

}  // namespace gcdump::metadata
