// The runtime's two handle interfaces, over one HandleTable.
#pragma once

#include "gc/engines/common/handle_table.hpp"

namespace gcdump::engines {

class HandleManager final : public gcapi::HandleManager, public gcapi::HandleStore {
 public:
  using Handle = gcapi::Handle;
  using Object = gcapi::Object;

  explicit HandleManager(HandleTable& table) : table_(table) {}

  void uproot() override {}
  bool contains(Handle handle) override { return table_.contains(slot(handle)); }
  Handle create(Object* object, HandleType type) override { return createWithExtra(object, type, nullptr); }
  Handle createOnHeap(Object* object, HandleType type, int) override { return create(object, type); }
  Handle createWithExtra(Object* object, HandleType type, void* extra) override {
    return reinterpret_cast<Handle>(table_.create(type, toRef(object), extra));
  }
  Handle createDependent(Object* key, Object* value) override {
    return createWithExtra(key, HandleType::Dependent, value);
  }

  bool initialize() override { return true; }
  void shutDown() override {}
  gcapi::HandleStore* globalStore() override { return this; }
  /// The runtime has had a single store since app domains went.
  gcapi::HandleStore* createStore() override { return nullptr; }
  void destroyStore(gcapi::HandleStore*) override {}

  Handle createGlobal(Object* object, HandleType type) override { return create(object, type); }
  Handle duplicate(Handle handle) override { return create(*handle, typeOf(handle)); }
  void destroy(Handle handle, HandleType) override { destroyOfUnknownType(handle); }
  void destroyOfUnknownType(Handle handle) override { table_.destroy(slot(handle)); }
  HandleType typeOf(Handle handle) override { return table_.typeOf(slot(handle)); }

  void setExtra(Handle handle, HandleType, void* extra) override {
    storeShared(table_.extraOf(slot(handle)), static_cast<Ref>(extra));
  }
  void* extraOf(Handle handle) override { return loadShared(table_.extraOf(slot(handle))); }

  void store(Handle handle, Object* object) override {
    noteStore(handle, object);
    storeShared(*handle, object);
  }
  bool storeIfNull(Handle handle, Object* object) override {
    return compareExchange(handle, object, nullptr) == nullptr;
  }
  Object* compareExchange(Handle handle, Object* desired, Object* expected) override {
    noteStore(handle, desired);
    std::atomic_ref(*handle).compare_exchange_strong(expected, desired);
    return expected;
  }
  void setDependent(Handle handle, Object* value) override {
    noteStore(handle, value);
    setExtra(handle, HandleType::Dependent, value);
  }
  Object* dependentOf(Handle handle) override { return static_cast<Object*>(extraOf(handle)); }

  void scanRefCounted(gcapi::WeakSlotVisitor visit, std::uintptr_t first, std::uintptr_t second) override {
    table_.forEach([&](Ref* handle, Ref) {
      if (table_.typeOf(handle) != HandleType::RefCounted) return;
      visit(reinterpret_cast<Handle>(handle), nullptr, first, second);
    });
  }

 private:
  static Ref* slot(Handle handle) { return reinterpret_cast<Ref*>(handle); }
  void noteStore(Handle handle, const Object* object) {
    if (object != nullptr) table_.noteStore(slot(handle));
  }

  HandleTable& table_;
};

}  // namespace gcdump::engines
