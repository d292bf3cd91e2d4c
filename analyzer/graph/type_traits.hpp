// Tells whose code a type or method is, and which types only contain other things.
#pragma once

#include <string_view>

#include "analyzer/graph/heap.hpp"

namespace gcdump {

class TypeTraits {
 public:
  TypeTraits(const Snapshot& snapshot, const CodeSettings& settings);

  /// Never Unknown: where a dump does not say, the assembly's name decides.
  CodeKind kindOf(ModuleId module) const { return isSome(module) ? modules_[module] : CodeKind::Runtime; }

  /// These are false for kNone. `List<Shop.Order>` is the runtime's, and so is every array.
  bool isProgramType(TypeId type) const { return isSome(type) && roles_[type] == Role::Program; }
  bool isProgramField(FieldId field) const;
  bool isProgramMethod(MethodId method) const;
  /// For a method that is known only by the name of its type, such as a suspended one.
  bool isProgramName(std::string_view name) const;
  /// Arrays, delegates, buffers, collections and their nodes: what holds things on behalf of someone else.
  bool isContainer(TypeId type) const { return isSome(type) && roles_[type] >= Role::Container; }
  /// A node or a table inside a collection, or a bare lock.
  bool isInsideOfCollection(TypeId type) const { return roles_[type] == Role::Inside; }
  /// A StringBuilder, a MemoryStream or the like, whose count is a length.
  bool isBuffer(TypeId type) const { return roles_[type] == Role::Buffer; }

 private:
  enum class Role : std::uint8_t { Program, Other, Container, Inside, Buffer };
  Role roleOf(const Type& type) const;

  const Snapshot& snapshot_;
  IdVector<ModuleId, CodeKind> modules_;
  IdVector<TypeId, Role> roles_;
};

}  // namespace gcdump
