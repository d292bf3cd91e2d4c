// Signatures of fields, types and methods (ECMA-335 II.23.2). A malformed one reads as unknown.
#pragma once

#include <optional>

#include "dumpfmt/metadata/definitions.hpp"
#include "dumpfmt/metadata/type_name.hpp"

namespace gcdump::metadata {

// clang-format off
enum class ElementType : std::uint8_t {
  End, Void, Boolean, Char, I1, U1, I2, U2, I4, U4, I8, U8, R4, R8, String, Pointer, ByRef, ValueType, Class,
  Variable, Array, GenericInstance, TypedByRef, IntPtr = 0x18, UIntPtr, FunctionPointer = 0x1b, Object, Vector,
  MethodVariable, RequiredModifier, OptionalModifier, Sentinel = 0x41, Pinned = 0x45,
};
// clang-format on

struct MethodSignature {
  bool hasThis = false;
  bool returnsValue = false;
  std::vector<std::string> parameters;

  bool operator==(const MethodSignature&) const = default;
};

/// `context` holds the arguments of the type in which the signature stands.
TypeNamePtr readFieldType(const Definitions& module, Token field, TypeArguments context);
/// Names a TypeDef or TypeRef, taken for a class, or a TypeSpec.
TypeNamePtr readTypeToken(const Definitions& module, Token type, TypeArguments context);
std::optional<MethodSignature> readMethodSignature(const Definitions& module, Bytes signature,
                                                   TypeArguments context);
/// The TypeDef or TypeRef that a TypeSpec instantiates. Other tokens come back as they are.
Token genericDefinitionOf(const Definitions& module, Token type);

}  // namespace gcdump::metadata
