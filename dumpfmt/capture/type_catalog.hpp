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
  /// A copy of the continuation type `layout` that is named after the method at `code`, as the compiler would
  /// name its state machine. `layout` itself if there is no method.
  TypeId idOfContinuation(TypeId layout, Address code);
  FieldId addField(const LoadedField& field, TypeId declaringType);

 private:
  /// The fields that hold references, by offset.
  using SlotFields = std::map<std::uint32_t, FieldId>;

  TypeId add(const LoadedType& type, TypeId base);
  /// Numbers the slots that follow those of its base, since nothing has their names.
  void nameLocals(TypeId continuation, std::span<const std::uint32_t> slotOffsets);
  void addInstanceFields(const LoadedType& type, TypeId id, SlotFields& slotFields);
  void addEmbeddedFields(const LoadedType& owner, const LoadedField& field, TypeId id,
                         SlotFields& slotFields);

  TypeSystem& types_;
  MethodCatalog& methods_;
  Snapshot& snapshot_;
  std::unordered_map<const LoadedType*, TypeId> ids_;
  std::map<std::pair<TypeId, MethodId>, TypeId> continuations_;
};

}  // namespace gcdump
