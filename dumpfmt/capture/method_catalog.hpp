// Gives methods their ids in a snapshot.
#pragma once

#include <map>
#include <tuple>

#include "dumpfmt/clr/type_system.hpp"
#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

struct MethodKey {
  const LoadedModule* module = nullptr;
  metadata::Token token = 0;  ///< A MethodDef, or a MemberRef for a method that is known only by name.
  const LoadedType* owner = nullptr;  ///< Null where only metadata tells of the declaring type.

  bool operator==(const MethodKey&) const = default;

  std::string_view name() const;
  /// The token of the declaring type, in the method's own module.
  metadata::Token declaringType() const;
  std::optional<metadata::MethodSignature> signature() const;
};

class MethodCatalog {
 public:
  MethodCatalog(TypeSystem& types, Snapshot& snapshot) : types_(types), snapshot_(snapshot) {}

  MethodId idOf(const MethodKey& key);
  /// These two give kNone for what is no method.
  MethodId idOf(Address methodDesc);
  MethodId idAt(Address code);
  /// Nothing for a method without metadata.
  std::optional<MethodKey> keyOf(Address methodDesc);

 private:
  TypeSystem& types_;
  Snapshot& snapshot_;
  std::map<std::tuple<const LoadedModule*, metadata::Token, const LoadedType*>, MethodId> byKey_;
  std::unordered_map<Address, MethodId> byMethodDesc_;
  std::unordered_map<Address, MethodId> byCode_;
};

}  // namespace gcdump
