#include "dumpfmt/capture/shapes.hpp"

#include "dumpfmt/capture/native_pointers.hpp"

namespace gcdump {
namespace {

/// Gives the shape a role if the type has the pointer-sized fields that the role reads.
void assignRole(TypeSystem& types, TypeShape& shape, TypeShape::Role role,
                std::initializer_list<std::string_view> fields) {
  auto* next = shape.roleOffsets.begin();
  for (const std::string_view field : fields) {
    const auto offset = offsetOfField(types, *shape.type, field, kPointerSize);
    if (!offset) return;
    *next++ = *offset;
  }
  shape.role = role;
}

}  // namespace

TypeKind kindOf(TypeSystem& types, const LoadedType& type) {
  if (type.head.isArray()) return TypeKind::Array;
  if (type.head.isString()) return TypeKind::String;
  if (type.head.isValueType()) return TypeKind::Boxed;
  const LoadedType* base = types.find(type.runtime.parent);
  return base != nullptr && base->isNamed("System.MulticastDelegate") ? TypeKind::Delegate : TypeKind::Class;
}

ShapeTable::ShapeTable(TypeSystem& types, Address freeMethodTable) : types_(types) {
  if (freeMethodTable == Address{}) return;
  shapes_[freeMethodTable] = {.baseSize = kMinObjectSize, .componentSize = 1, .role = TypeShape::Role::Free};
}

const TypeShape* ShapeTable::find(Address methodTable) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = shapes_.find(methodTable); known != shapes_.end()) return &known->second;
  std::optional<TypeShape> shape = describe(methodTable);
  return shape ? &shapes_.emplace(methodTable, std::move(*shape)).first->second : nullptr;
}

std::optional<TypeShape> ShapeTable::describe(Address methodTable) {
  // The search for the next object after damage tries every word, and most of them must not reach the
  // runtime.
  if (classOf(types_.memory(), methodTable) == Address{}) return std::nullopt;
  const LoadedType* type = types_.find(methodTable);
  auto slotOffsets = readSlotOffsets(types_.memory(), methodTable);
  if (type == nullptr || !slotOffsets || type->head.baseSize + kPointerSize <= kMinObjectSize)
    return std::nullopt;

  TypeShape shape{.baseSize = type->head.baseSize,
                  .componentSize = type->head.componentSize(),
                  .slotOffsets = std::move(*slotOffsets),
                  .type = type,
                  .probes = factProbesOf(types_, *type)};
  const TypeKind kind = kindOf(types_, *type);
  if (kind == TypeKind::String) {
    shape.role = TypeShape::Role::String;
  } else if (kind == TypeKind::Delegate) {
    assignRole(types_, shape, TypeShape::Role::Delegate, {"_methodPtr", "_methodPtrAux"});
  } else if (type->isNamed("System.Reflection.LoaderAllocator")) {
    assignRole(types_, shape, TypeShape::Role::LoaderAllocator, {"m_scout"});
  } else if (type->runtime.shape == RuntimeType::Shape::Continuation) {
    assignRole(types_, shape, TypeShape::Role::Continuation, {"ResumeInfo"});
  } else if (!shape.probes.empty()) {
    shape.role = TypeShape::Role::HasFacts;
  }
  shape.plainOffsets = plainOffsetsOf(shape);
  return shape;
}

ShapeCache::Entry& ShapeCache::entryFor(Address methodTable) {
  std::size_t place = placeOf(methodTable);
  while (entries_[place].shape != nullptr && entries_[place].methodTable != methodTable) {
    place = (place + 1) & (entries_.size() - 1);
  }
  return entries_[place];
}

const TypeShape* ShapeCache::findSlowly(Address methodTable) {
  Entry& entry = entryFor(methodTable);
  if (entry.shape != nullptr) return entry.shape;
  const TypeShape* shape = table_.find(methodTable);
  if (shape == nullptr) return nullptr;
  entry = {methodTable, shape};
  if (++used_ * 4 > entries_.size()) {
    --shift_;
    for (const Entry& old : std::exchange(entries_, std::vector<Entry>(entries_.size() * 2))) {
      if (old.shape != nullptr) entryFor(old.methodTable) = old;
    }
  }
  return shape;
}

}  // namespace gcdump
