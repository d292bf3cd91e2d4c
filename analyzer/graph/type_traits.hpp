// Tells the program's own types from the framework's, and both from mere containers.
#pragma once

#include <string_view>

#include "analyzer/graph/heap.hpp"

namespace gcdump {

/// By the name of a type or an assembly: whether it comes with .NET, or with a test framework.
bool isFrameworkName(std::string_view name);

class TypeTraits {
 public:
  explicit TypeTraits(const Snapshot& snapshot);

  /// Not declared by the framework. `List<Shop.Order>` is the framework's, and so is every array.
  bool isUserType(TypeId type) const { return isSome(type) && roles_[type] == Role::User; }
  /// False for kNone.
  bool isUserField(FieldId field) const;
  /// Arrays, delegates, collections and their nodes: what holds objects on behalf of someone else.
  bool isPlumbing(TypeId type) const { return isSome(type) && roles_[type] == Role::Plumbing; }

 private:
  enum class Role : std::uint8_t { User, Framework, Plumbing };
  static Role roleOf(const Snapshot& snapshot, const Type& type);

  const Snapshot& snapshot_;
  IdVector<TypeId, Role> roles_;
};

}  // namespace gcdump
