#include "dumpfmt/capture/type_catalog.hpp"

#include "dumpfmt/capture/code_kinds.hpp"
#include "dumpfmt/capture/finalizers.hpp"
#include "dumpfmt/capture/shapes.hpp"

namespace gcdump {
namespace {

using metadata::ElementType;

/// Past this many fields in one struct, its slots are named after the struct alone.
constexpr std::size_t kMaxEmbeddedFields = 4096, kMaxPathSize = 1024;
/// Numbers inside a struct only serve to show its value.
constexpr std::size_t kMaxEmbeddedNumbers = 32;

std::string guidInHex(Bytes guid) {
  std::string hex;
  if (guid.empty()) return hex;
  // The first three groups are little-endian.
  for (const std::size_t index : {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15}) {
    hex += toHex(0x100U | raw(guid[index])).substr(1);
  }
  return hex;
}

Field describeField(const LoadedField& field, TypeId declaringType) {
  return {.name = std::string(field.name),
          .declaringType = declaringType,
          .typeName = field.type->text,
          .offset = field.storage == RuntimeField::Storage::Instance ? field.offset : 0,
          .elementType = field.elementType,
          .isEvent = field.isEvent,
          .isReadOnly = field.isReadOnly};
}

struct Embedded {
  const LoadedType* owner;
  LoadedField field;  ///< With its offset in the outermost type.
  std::string path;
};

/// The size of a struct with references, which has no padding to a smallest object.
std::uint32_t sizeOfStruct(const LoadedType* layout) {
  const bool isKnown = layout != nullptr && layout->head.hasReferences();
  return isKnown ? layout->head.baseSize - kObjectHeaderSize - kPointerSize : 0;
}

std::vector<Embedded> membersOf(TypeSystem& types, const Embedded& outer) {
  const LoadedType* layout = types.layoutOf(outer.field, *outer.owner);
  if (layout == nullptr) return {};
  std::vector<Embedded> members;
  for (LoadedField& inner : types.readFields(*layout, *outer.field.type)) {
    if (inner.storage != RuntimeField::Storage::Instance) continue;
    inner.offset += outer.field.offset;
    members.push_back({layout, inner, outer.path + "." + std::string(inner.name)});
  }
  if (members.size() != 1 || !members.front().field.mayHoldReferences()) return members;

  // An inline array declares only its first element.
  LoadedField element = members.front().field;
  const std::uint32_t stride =
      element.is(ElementType::ValueType) ? sizeOfStruct(types.layoutOf(element, *layout)) : kPointerSize;
  const std::size_t count =
      stride == 0 ? 0 : std::min<std::size_t>(sizeOfStruct(layout) / stride, kMaxEmbeddedFields);
  if (count > 1) members.clear();
  for (std::size_t index = 0; count > 1 && index < count; ++index, element.offset += stride) {
    members.push_back({layout, element, outer.path + "[" + std::to_string(index) + "]"});
  }
  return members;
}

}  // namespace

TypeCatalog::TypeCatalog(TypeSystem& types, MethodCatalog& methods, Snapshot& snapshot)
    : types_(types), methods_(methods), snapshot_(snapshot) {
  CodeKinds kinds(types.modules());
  for (const LoadedModule& module : types.modules()) {
    snapshot.modules.add({.assembly = std::string(module.definitions.assemblyName()),
                          .mvid = guidInHex(module.definitions.moduleVersionId()),
                          .isCollectible = module.isCollectible,
                          .isDynamic = module.isDynamic,
                          .isFromBytes = kinds.isFromBytes(module),
                          .kind = kinds.of(module)});
  }
}

TypeId TypeCatalog::idOf(const LoadedType& type) {
  if (const auto known = ids_.find(&type); known != ids_.end()) return known->second;
  const auto addChain = [&](const LoadedType& last) {
    std::vector<const LoadedType*> chain = types_.chainOf(last);
    std::ranges::reverse(chain);
    TypeId id = kNone<TypeId>;
    for (const LoadedType* link : chain) {
      const auto known = ids_.find(link);
      id = known != ids_.end() ? known->second : add(*link, id);
    }
    return id;
  };
  if (type.element != nullptr && type.element->head.isValueType()) addChain(*type.element);
  return addChain(type);
}

TypeId TypeCatalog::add(const LoadedType& type, TypeId base) {
  const TypeId id = snapshot_.types.add({.name = type.name->text,
                                         .module = type.module->id,
                                         .base = base,
                                         .kind = kindOf(types_, type),
                                         .methodTable = type.handle,
                                         .baseSize = type.head.baseSize,
                                         .componentSize = type.head.componentSize(),
                                         .isCollectible = type.isCollectible()});
  ids_[&type] = id;
  Type& entry = snapshot_.types[id];
  const auto offsets = readSlotOffsets(types_.memory(), type.handle).value_or(std::vector<std::uint32_t>{});
  SlotFields slotFields;
  const auto takeSlotsOf = [&](TypeId other) {
    for (const FieldId field : snapshot_.types[other].slots) {
      if (isSome(field)) slotFields[snapshot_.fields[field].offset] = field;
    }
  };
  if (!type.head.isArray()) {
    if (isSome(base)) takeSlotsOf(base);
    addInstanceFields(type, id, slotFields);
  } else if (const auto element = ids_.find(type.element);
             element != ids_.end() && type.element->head.isValueType()) {
    takeSlotsOf(element->second);
    entry.fields = snapshot_.types[element->second].fields;
  }
  // A slot in a struct whose layout is unknown is named after the struct.
  for (const std::uint32_t offset : offsets) {
    const auto after = slotFields.upper_bound(offset);
    entry.slots.push_back(after == slotFields.begin() ? kNone<FieldId> : std::prev(after)->second);
  }
  if (type.runtime.shape == RuntimeType::Shape::Continuation && isSome(base)) nameLocals(id, offsets);
  entry.finalizer = captureFinalizer(types_, methods_, type, id, snapshot_);
  return id;
}

void TypeCatalog::nameLocals(TypeId continuation, std::span<const std::uint32_t> slotOffsets) {
  Type& type = snapshot_.types[continuation];
  const std::size_t inherited = snapshot_.types[type.base].slots.size();
  for (std::size_t slot = inherited; slot < slotOffsets.size(); ++slot) {
    type.slots[slot] = snapshot_.fields.add({.name = "{local " + std::to_string(slot - inherited + 1) + "}",
                                             .declaringType = continuation,
                                             .typeName = "System.Object",
                                             .offset = slotOffsets[slot],
                                             .elementType = raw(ElementType::Class)});
    type.fields.push_back(type.slots[slot]);
  }
}

TypeId TypeCatalog::idOfContinuation(TypeId layout, Address code) {
  const MethodId method = methods_.idAt(code);
  if (!isSome(method)) return layout;
  const auto [entry, isNew] = continuations_.try_emplace({layout, method});
  if (!isNew) return entry->second;
  const TypeId id = entry->second = snapshot_.types.add(Type(snapshot_.types[layout]));
  Type& copy = snapshot_.types[id];
  const Method& named = snapshot_.methods[method];
  copy.name = std::string(kContinuationType) + "<" + named.typeName + ".<" + named.name + ">d>";
  // Its locals are places of their own, at which objects may pile up.
  for (FieldId& local : copy.fields) {
    Field field = snapshot_.fields[local];
    field.declaringType = id;
    const FieldId own = snapshot_.fields.add(std::move(field));
    std::ranges::replace(copy.slots, std::exchange(local, own), own);
  }
  return id;
}

void TypeCatalog::addInstanceFields(const LoadedType& type, TypeId id, SlotFields& slotFields) {
  for (const LoadedField& field : types_.fieldsOf(type)) {
    if (field.storage != RuntimeField::Storage::Instance) continue;
    const FieldId fieldId = addField(field, id);
    snapshot_.types[id].fields.push_back(fieldId);
    if (field.mayHoldReferences()) slotFields[field.offset] = fieldId;
    if (field.is(ElementType::ValueType)) addEmbeddedFields(type, field, id, slotFields);
  }
}

void TypeCatalog::addEmbeddedFields(const LoadedType& owner, const LoadedField& field, TypeId id,
                                    SlotFields& slotFields) {
  std::vector<Embedded> pending = {{&owner, field, std::string(field.name)}};
  std::size_t numbers = 0;
  for (std::size_t budget = kMaxEmbeddedFields; !pending.empty() && budget > 0; --budget) {
    Embedded next = std::move(pending.back());
    pending.pop_back();
    next.field.name = next.path;
    if (!next.field.mayHoldReferences()) {
      if (++numbers <= kMaxEmbeddedNumbers) snapshot_.types[id].fields.push_back(addField(next.field, id));
    } else if (!next.field.is(ElementType::ValueType)) {
      slotFields[next.field.offset] = addField(next.field, id);
    } else if (next.path.size() < kMaxPathSize && pending.size() < budget) {
      const std::vector<Embedded> members = membersOf(types_, next);
      pending.insert(pending.end(), members.rbegin(), members.rend());
    }
  }
}

FieldId TypeCatalog::addField(const LoadedField& field, TypeId declaringType) {
  return snapshot_.fields.add(describeField(field, declaringType));
}

}  // namespace gcdump
