// Runs the walk's two passes over all of the heap, on every core.
#pragma once

#include "dumpfmt/capture/capture.hpp"
#include "dumpfmt/capture/object_finder.hpp"
#include "dumpfmt/capture/reference_scanner.hpp"
#include "dumpfmt/capture/type_catalog.hpp"

namespace gcdump {

struct FoundObject {
  ObjectId id = kNone<ObjectId>;
  Address start{};
  const TypeShape* shape = nullptr;
  std::uint32_t length = 0;

  /// Where the next object would start.
  Address end() const {
    return start + (shape->sizeWith(length) + kPointerSize - 1) / kPointerSize * kPointerSize;
  }
};

/// Its steps run in this order. Every argument must outlive them.
class HeapWalk {
 public:
  HeapWalk(TypeSystem& types, const HeapLayout& layout, std::span<const MemoryRange> ranges,
           const CaptureOptions& options, Snapshot& snapshot)
      : types_(types), layout_(layout), ranges_(ranges), options_(options), snapshot_(snapshot) {}

  /// Fills the index, the field facts and the delegates' methods.
  void findAllObjects(MethodCatalog& methods);
  /// Adds the objects' types, and returns them.
  std::vector<const LoadedType*> describeObjects(TypeCatalog& catalog);
  /// The object that starts at or contains an address. Only until the heap is released.
  std::optional<FoundObject> objectAround(Address address);
  void copyValues();
  /// Fills the object table and the string groups, and releases the heap as it goes.
  void scanAllReferences();

  const ObjectIndex& index() const { return index_; }
  ObjectIndex takeIndex() { return std::move(index_); }
  std::uint64_t objectCount() const { return found_.objectCount; }
  std::uint64_t damagedBytes() const { return found_.damagedBytes; }
  Address firstDamage() const { return found_.firstDamage; }
  bool hasStringGroups() const { return stringCount_ <= options_.maxStrings; }

 private:
  void addFindings(RangeFindings part, MethodCatalog& methods);
  std::unordered_map<Address, Address> loadersByNativeAddress();
  std::optional<FoundObject> lastObjectIn(const MemoryRange& range, Address start, Address end);
  std::vector<DependentEdge> dependentEdges() const;
  std::vector<HeapSlice> cutIntoSlices();
  void drain() const;

  TypeSystem& types_;
  const HeapLayout& layout_;
  std::span<const MemoryRange> ranges_;
  const CaptureOptions& options_;
  Snapshot& snapshot_;
  ShapeTable shapes_{types_, layout_.freeMethodTable};
  ObjectIndex index_{ranges_};
  RangeFindings found_;
  std::uint64_t stringCount_ = 0;
};

}  // namespace gcdump
