#include "dumpfmt/capture/roots.hpp"

namespace gcdump {
namespace {

/// In the four bytes before an object.
constexpr std::uint32_t kFinalizerSuppressedBit = 0x4000'0000;

void sortDistinct(Column<ObjectId>& objects) {
  std::ranges::sort(objects);
  objects.resize(std::unique(objects.begin(), objects.end()) - objects.begin());
}

}  // namespace

void RootCollector::readListedStatics() {
  for (const RuntimeThread& thread : types_.runtime().threads()) {
    threads_[thread.address] = snapshot_.threads.add(thread.thread);
    const Address slot = types_.runtime().threadStorageSlot(thread.address);
    const Address storage = types_.memory().pointer(slot);
    if (storage != Address{})
      threadStorage_.push_back({.object = storage, .slot = slot, .thread = thread.address});
  }
  for (const Address methodTable : types_.listedTypes()) readStatics(methodTable);
}

void RootCollector::readStatics(Address methodTable) {
  Runtime& runtime = types_.runtime();
  if (!runtime.mayHaveStatics(methodTable) || !typesRead_.insert(methodTable).second) return;
  // Most types have no statics, and are not worth naming.
  const auto isStatic = [](const RuntimeField& field) {
    return field.storage != RuntimeField::Storage::Instance;
  };
  if (types_.memory().read<MethodTableHead>(methodTable).isArray()) return;
  if (std::ranges::none_of(runtime.fieldsOf(methodTable), isStatic)) return;
  const LoadedType* type = types_.find(methodTable);
  if (type == nullptr) return;

  std::optional<Address> base;
  for (const LoadedField& field : types_.fieldsOf(*type)) {
    if (!field.mayHoldReferences()) continue;
    if (field.storage == RuntimeField::Storage::Static) {
      if (!base) base = runtime.staticBase(methodTable);
      readStatic(*type, field, *base, kNone<ThreadId>);
    } else if (field.storage == RuntimeField::Storage::ThreadStatic) {
      for (const auto& [thread, id] : threads_) {
        readStatic(*type, field, runtime.threadStaticBase(methodTable, thread), id);
      }
    }
  }
}

void RootCollector::readStatic(const LoadedType& type, const LoadedField& field, Address base,
                               ThreadId thread) {
  if (base == Address{}) return;
  const Address slot = base + field.offset;
  const Address object = types_.memory().pointer(slot);
  if (object != Address{}) statics_.push_back({&type, &field, thread, slot, object});
}

void RootCollector::readFinalization(const HeapLayout& layout, const ObjectIndex& index) {
  GcState& gc = snapshot_.gc;
  for (const auto* queue : {&layout.registeredForFinalization, &layout.readyForFinalization}) {
    for (const Address address : *queue) {
      const ObjectId object = index.find(address);
      if (!isSome(object)) continue;
      if (queue == &layout.registeredForFinalization) gc.registeredForFinalization.add(object);
      const auto header = types_.memory().read<std::uint32_t>(address - sizeof(std::uint32_t));
      if ((header & kFinalizerSuppressedBit) != 0) gc.suppressedFinalization.add(object);
    }
  }
  sortDistinct(gc.registeredForFinalization);
  sortDistinct(gc.suppressedFinalization);
}

void RootCollector::addRoots(std::span<const LoadedType* const> heapTypes, const HeapLayout& layout,
                             HeapWalk& walk) {
  for (const LoadedType* heapType : heapTypes) {
    for (const LoadedType* type : types_.chainOf(*heapType)) readStatics(type->handle);
  }
  const ObjectIndex& index = walk.index();
  readFinalization(layout, index);
  addStatics(walk);
  addStackRoots(layout, walk);
  for (const HandleRoot& handle : layout.handles) {
    const ObjectId object = index.find(handle.object);
    if (!isSome(object) && handle.object != Address{}) ++snapshot_.provenance.danglingReferences;
    const bool pins = handle.kind == RootKind::PinnedHandle || handle.kind == RootKind::AsyncPinnedHandle;
    snapshot_.roots.add({.kind = handle.kind, .object = object, .slot = handle.handle, .isPinned = pins});
  }
  for (const Address address : layout.readyForFinalization) {
    const ObjectId object = index.find(address);
    if (isSome(object)) snapshot_.roots.add({.kind = RootKind::FinalizerQueue, .object = object});
  }
}

void RootCollector::addStatics(HeapWalk& walk) {
  std::unordered_map<const LoadedField*, FieldId> fieldIds;
  for (const StaticValue& value : statics_) {
    // Type data is shared with a recorded process, which may have moved a collectible type's statics since.
    const ObjectId object = walk.index().find(value.object);
    const std::optional<FoundObject> container = walk.objectAround(value.slot);
    if (!isSome(object) || !container || snapshot_.types[container->shape->id].name != "System.Object[]")
      continue;
    const auto [field, isNew] = fieldIds.try_emplace(value.field);
    if (isNew) field->second = catalog_.addField(*value.field, catalog_.idOf(*value.type));
    const RootKind lasting = isSome(value.thread) ? RootKind::ThreadStatic : RootKind::Static;
    snapshot_.roots.add({.kind = value.type->isCollectible() ? RootKind::CollectibleStatic : lasting,
                         .object = object,
                         .slot = value.slot,
                         .field = field->second,
                         .container = container->id,
                         .thread = value.thread});
  }
}

void RootCollector::addStackRoots(const HeapLayout& layout, HeapWalk& walk) {
  const auto add = [&](RootKind kind, const StackRoot& root) {
    const ObjectId start = walk.index().find(root.object);
    const ObjectId object =
        !isSome(start) && root.isInterior ? walk.objectAround(root.object).value_or(FoundObject{}).id : start;
    if (!isSome(object)) return;  // It points at the stack or at native memory.
    const auto thread = threads_.find(root.thread);
    snapshot_.roots.add({.kind = kind,
                         .object = object,
                         .slot = root.slot,
                         .thread = thread != threads_.end() ? thread->second : kNone<ThreadId>,
                         .method = methods_.idOf(root.methodDesc),
                         .isInterior = root.isConservative ? !isSome(start) : root.isInterior,
                         .isPinned = root.isPinned,
                         .isConservative = root.isConservative});
  };
  // The collector is told of these as if they were on the stack, and the DAC not at all.
  std::unordered_set<Address> storageSlots;
  for (const StackRoot& storage : threadStorage_) {
    storageSlots.insert(storage.slot);
    add(RootKind::Other, storage);
  }
  for (const StackRoot& root : layout.stackRoots) {
    if (!storageSlots.contains(root.slot)) add(RootKind::Stack, root);
  }
}

}  // namespace gcdump
