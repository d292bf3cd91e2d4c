// What a snapshot knows of modules, types, fields and methods.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dumpfmt/base/ids.hpp"

namespace gcdump {

/// Whose code an assembly is. Stored in dumps: add at the end only.
enum class CodeKind : std::uint8_t { Unknown, Program, Library, Runtime };

struct Module {
  std::string assembly;  ///< The simple name: "System.Private.CoreLib".
  std::string mvid;      ///< The module's version id, in hex.
  bool isCollectible = false;
  bool isDynamic = false;
  bool isFromBytes = false;  ///< Loaded from memory, not from a file.
  CodeKind kind = CodeKind::Unknown;

  static void describe(auto& table) {
    table.member("assembly", &Module::assembly);
    table.member("mvid", &Module::mvid);
    table.member("is_collectible", &Module::isCollectible);
    table.member("is_dynamic", &Module::isDynamic);
    table.member("is_from_bytes", &Module::isFromBytes);
    table.member("kind", &Module::kind);
  }
};

enum class TypeKind : std::uint8_t { Class, Boxed, Array, String, Delegate };

struct Type {
  /// As in C#, with namespaces: "System.Collections.Generic.List<Shop.Order>", "System.Byte[]". Nested types
  /// follow a dot. Compiler-made names are kept as they are: "Shop.Cart.<>c__DisplayClass3_0".
  std::string name;
  ModuleId module = kNone<ModuleId>;
  TypeId base = kNone<TypeId>;
  TypeKind kind = TypeKind::Class;
  Address methodTable{};
  /// An object's size is baseSize + length * componentSize, as SOS prints it.
  std::uint32_t baseSize = 0;
  std::uint32_t componentSize = 0;
  /// The instance fields that this type itself declares. For an array of structs, the element's.
  std::vector<FieldId> fields;
  /// The field behind each reference slot in address order, inherited ones too. An array lists the slots of
  /// one element, so an array of references has the single entry kNone. Empty where the source has no fields.
  std::vector<FieldId> slots;
  MethodId finalizer = kNone<MethodId>;
  bool isCollectible = false;

  static void describe(auto& table) {
    table.member("name", &Type::name);
    table.member("module", &Type::module);
    table.member("base", &Type::base);
    table.member("kind", &Type::kind);
    table.member("method_table", &Type::methodTable);
    table.member("base_size", &Type::baseSize);
    table.member("component_size", &Type::componentSize);
    table.member("fields", &Type::fields);
    table.member("slots", &Type::slots);
    table.member("finalizer", &Type::finalizer);
    table.member("is_collectible", &Type::isCollectible);
  }
};

struct Field {
  /// As in metadata. A slot inside an embedded struct has a dotted path: "_pair.key".
  std::string name;
  TypeId declaringType = kNone<TypeId>;
  std::string typeName;
  /// From the end of the MethodTable pointer, or from the start of an array element. 0 for a static.
  std::uint32_t offset = 0;
  std::uint8_t elementType = 0;  ///< ECMA-335's ELEMENT_TYPE code of what is stored.
  bool isEvent = false;          ///< The declaring type has an event that this field backs.
  bool isReadOnly = false;

  static void describe(auto& table) {
    table.member("name", &Field::name);
    table.member("declaring_type", &Field::declaringType);
    table.member("type_name", &Field::typeName);
    table.member("offset", &Field::offset);
    table.member("element_type", &Field::elementType);
    table.member("is_event", &Field::isEvent);
    table.member("is_read_only", &Field::isReadOnly);
  }
};

struct Method {
  std::string name;      ///< As in metadata: "OnMessage".
  std::string typeName;  ///< Of the declaring type, spelled like Type::name.
  ModuleId module = kNone<ModuleId>;
  bool isStatic = false;
  bool returnsValue = false;
  std::uint32_t parameterCount = 0;  ///< Without `this`.
  /// Code is kept only for finalizers and what they call.
  std::vector<std::uint8_t> il;
  /// Three IL offsets for each finally block, innermost first: its try's start and end, and its own start.
  std::vector<std::uint32_t> finallyBlocks;
  std::vector<std::uint8_t> nativeCode;
  Address nativeAddress{};

  static void describe(auto& table) {
    table.member("name", &Method::name);
    table.member("type_name", &Method::typeName);
    table.member("module", &Method::module);
    table.member("is_static", &Method::isStatic);
    table.member("returns_value", &Method::returnsValue);
    table.member("parameter_count", &Method::parameterCount);
    table.member("il", &Method::il);
    table.member("finally_blocks", &Method::finallyBlocks);
    table.member("native_code", &Method::nativeCode);
    table.member("native_address", &Method::nativeAddress);
  }
};

/// Where a call in a finalizer's IL leads when the object being finalized is a `receiver`.
struct FinalizerCall {
  TypeId receiver = kNone<TypeId>;
  MethodId caller = kNone<MethodId>;
  std::uint32_t token = 0;
  MethodId callee = kNone<MethodId>;

  static void describe(auto& table) {
    table.member("receiver", &FinalizerCall::receiver);
    table.member("caller", &FinalizerCall::caller);
    table.member("token", &FinalizerCall::token);
    table.member("callee", &FinalizerCall::callee);
  }
};

}  // namespace gcdump
