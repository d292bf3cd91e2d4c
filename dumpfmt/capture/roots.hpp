// Threads, statics, stack slots, handles and the finalization queues.
#pragma once

#include <unordered_set>

#include "dumpfmt/capture/heap_walk.hpp"

namespace gcdump {

/// Its steps run in this order, around the walk's first pass.
class RootCollector {
 public:
  RootCollector(TypeSystem& types, TypeCatalog& catalog, MethodCatalog& methods, Snapshot& snapshot)
      : types_(types), catalog_(catalog), methods_(methods), snapshot_(snapshot) {}

  /// Before any thread is started: in a forked child, a new thread takes over the stack and the thread-local
  /// storage of one of the runtime's.
  void readListedStatics();
  /// While the heap can still be read. `heapTypes` are those of its objects, some of which may not be listed.
  void addRoots(std::span<const LoadedType* const> heapTypes, const HeapLayout& layout, HeapWalk& walk);

 private:
  struct StaticValue {
    const LoadedType* type;
    const LoadedField* field;
    ThreadId thread;
    Address slot;
    Address object;
  };

  void readStatics(Address methodTable);
  void readStatic(const LoadedType& type, const LoadedField& field, Address base, ThreadId thread);
  void readFinalization(const HeapLayout& layout, const ObjectIndex& index);
  void addStatics(HeapWalk& walk);
  void addStackRoots(const HeapLayout& layout, HeapWalk& walk);

  TypeSystem& types_;
  TypeCatalog& catalog_;
  MethodCatalog& methods_;
  Snapshot& snapshot_;
  std::map<Address, ThreadId> threads_;
  std::unordered_set<Address> typesRead_;
  std::vector<StaticValue> statics_;
  std::vector<StackRoot> threadStorage_;
};

}  // namespace gcdump
