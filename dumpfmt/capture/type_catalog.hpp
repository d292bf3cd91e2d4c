// Gives modules, types and fields their ids in a snapshot.
#pragma once

#include <map>

#include "dumpfmt/capture/method_catalog.hpp"

namespace gcdump {

class TypeCatalog {
 public:
  /// Adds every module at once.
  TypeCatalog(TypeSystem& types, MethodCatalog& methods, Snapshot& snapshot);

  /// Adds the type and its bases, with their fields and finalizers.
  TypeId idOf(const LoadedType& type);
  FieldId addField(const LoadedField& field, TypeId declaringType);

 private:
  /// The fields that hold references, by offset.
  using SlotFields = std::map<std::uint32_t, FieldId>;

  TypeId add(const LoadedType& type, TypeId base);
  void addInstanceFields(const LoadedType& type, TypeId id, SlotFields& slotFields);
  void addEmbeddedFields(const LoadedType& owner, const LoadedField& field, TypeId id,
                         SlotFields& slotFields);

  TypeSystem& types_;
  MethodCatalog& methods_;
  Snapshot& snapshot_;
  std::unordered_map<const LoadedType*, TypeId> ids_;
};

}  // namespace gcdump
