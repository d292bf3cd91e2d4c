// What the virtual tables of one heap share. Each part is fetched on first use and is cheap from then on.
#pragma once

#include <map>
#include <optional>

#include "analyzer/graph/dominator_tree.hpp"
#include "analyzer/graph/path_tree.hpp"
#include "analyzer/graph/referrers.hpp"
#include "analyzer/sql/object_groups.hpp"
#include "analyzer/sql/virtual_table.hpp"

namespace gcdump {

class HeapAccess {
 public:
  explicit HeapAccess(const Heap& heap) : heap_(heap) {}

  const Snapshot& snapshot() { return fetch(snapshot_, &Heap::snapshot); }
  const PathTree& paths() { return fetch(paths_, &Heap::paths); }
  const DominatorTree& dominators() { return fetch(dominators_, &Heap::dominators); }
  const Referrers& referrers() { return fetch(referrers_, &Heap::referrers); }
  const InstanceIndex& instances() { return fetch(instances_, &InstanceIndex::of); }
  const DominatedIndex& dominated() { return fetch(dominated_, &DominatedIndex::of); }

  std::vector<TypeId> typesNamed(const ColumnFilter& name);
  /// The objects that start at an address that the filter admits.
  IdRange<ObjectId> objectsAt(const ColumnFilter& address);
  /// Both ascending: the objects that wait for their finalizer, and those of either queue.
  const std::vector<ObjectId>& readyForFinalization();
  const std::vector<ObjectId>& finalizable();

 private:
  template <class Part, class Get>
  const Part& fetch(const Part*& part, Get get) {
    if (part == nullptr) part = &std::invoke(get, heap_);
    return *part;
  }

  const Heap& heap_;
  const Snapshot* snapshot_ = nullptr;
  const PathTree* paths_ = nullptr;
  const DominatorTree* dominators_ = nullptr;
  const Referrers* referrers_ = nullptr;
  const InstanceIndex* instances_ = nullptr;
  const DominatedIndex* dominated_ = nullptr;
  std::map<std::string_view, std::vector<TypeId>> typesByName_;
  std::optional<std::vector<ObjectId>> ready_;
  std::optional<std::vector<ObjectId>> finalizable_;
};

/// The `generation` column: NULL where the source does not say.
SqlValue generationAt(const Snapshot& snapshot, Address address);

/// Snapshot::addressOf for a cursor, which often asks for one object again, or for the next one.
class AddressMemo {
 public:
  Address of(const Snapshot& snapshot, ObjectId object);

 private:
  std::size_t first_ = 0;
  std::vector<Address> addresses_;
};

}  // namespace gcdump
