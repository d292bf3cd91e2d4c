// Runs the walk's two passes over all of the heap, on every core.
#pragma once

#include "dumpfmt/capture/object_finder.hpp"
#include "dumpfmt/capture/reference_scanner.hpp"
#include "dumpfmt/capture/type_catalog.hpp"

namespace gcdump {

/// Its steps run in this order. Every argument must outlive it.
class HeapWalk {
 public:
  HeapWalk(TypeSystem& types, const HeapLayout& layout, std::span<const MemoryRange> ranges,
           Snapshot& snapshot)
      : types_(types), layout_(layout), ranges_(ranges), snapshot_(snapshot) {}

  /// Fills the index and the field facts.
  void findAllObjects();
  /// Adds the objects' types and the delegates' methods, and returns those types.
  std::vector<const LoadedType*> describeObjects(TypeCatalog& catalog, MethodCatalog& methods);
  /// Fills the object table and the string groups, and releases the heap as it goes.
  void scanAllReferences();

  const ObjectIndex& index() const { return index_; }
  std::uint64_t damagedBytes() const { return found_.damagedBytes; }
  Address firstDamage() const { return found_.firstDamage; }

 private:
  void addFindings(RangeFindings part);
  std::unordered_map<Address, Address> loadersByNativeAddress();
  std::vector<DependentEdge> dependentEdges() const;

  TypeSystem& types_;
  const HeapLayout& layout_;
  std::span<const MemoryRange> ranges_;
  Snapshot& snapshot_;
  ShapeTable shapes_{types_, layout_.freeMethodTable};
  ObjectIndex index_{ranges_};
  RangeFindings found_;
};

}  // namespace gcdump
