#include "dumpfmt/capture/reference_scanner.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kLookupsAhead = 24;
constexpr std::size_t kBytesAhead = 2048;

/// Of an element, counted as Field::offset is.
std::uint64_t offsetOfElement(const TypeShape& shape, std::uint32_t element) {
  if (shape.componentSize == 0) return 0;
  return shape.sizeWith(element) - kObjectHeaderSize - kPointerSize;
}

/// Calls `visit(Address target, slot)` for each slot that is not null. What is no array has one element.
template <class Visit>
void visitSlots(const ArrayPart& part, ObjectBytes object, Visit&& visit) {
  const TypeShape& shape = *part.shape;
  if (shape.slotOffsets.empty()) return;
  std::uint64_t element = offsetOfElement(shape, part.first);
  std::uint64_t slot = part.first * shape.slotOffsets.size();
  for (std::uint32_t left = shape.componentSize != 0 ? part.end - part.first : 1; left > 0;
       --left, element += shape.componentSize) {
    for (const std::uint32_t offset : shape.slotOffsets) {
      if (const auto target = object.field<Address>(element + offset); target != Address{})
        visit(target, slot);
      ++slot;
    }
  }
}

}  // namespace

// Each look-up of a target misses the cache. Listing all targets first lets many of those misses overlap, at
// the price of a second go at the rare slice with a reference that leads nowhere.
ScannedSlice ReferenceScanner::scan(const HeapSlice& source) {
  ScannedSlice slice = list<Trust::Hopeful>(source);
  if (!resolve(slice.table)) {
    slice = list<Trust::Checked>(source);
    resolve(slice.table);
  }
  return slice;
}

template <ReferenceScanner::Trust kTrust>
ScannedSlice ReferenceScanner::list(const HeapSlice& source) {
  ScannedSlice slice;
  ObjectTableBuilder builder(slice.table);
  targets_.clear();
  const auto accepts = [&](Address target) {
    const bool isSound = kTrust == Trust::Hopeful || isSome(index_.find(target));
    if (isSound) targets_.push_back(target);
    if (!isSound) ++slice.danglingReferences;
    return isSound;
  };

  const auto bytesAt = [&](Address address) {
    return source.range->bytes.data() + (address - source.range->start);
  };
  auto dependent = std::ranges::lower_bound(dependents_, source.start, {}, &DependentEdge::key);
  const auto listPart = [&](Address address, const ArrayPart& part) __attribute__((always_inline)) {
    const TypeShape& shape = *part.shape;
    const ObjectBytes object(bytesAt(address));
    if (part.first == 0)
      builder.addObject(address, shape.idOf(object), part.length, shape.sizeWith(part.length));
    visitSlots(part, object, [&](Address target, std::uint64_t slot) {
      if (accepts(target)) builder.addReference(ObjectId{}, slot);
    });
    slice.end = address + shape.sizeWith(part.end) - kObjectHeaderSize;
    if (part.end != part.length) return;

    for (; dependent != dependents_.end() && dependent->key <= address; ++dependent) {
      if (dependent->key == address && accepts(dependent->value)) builder.addDependent(ObjectId{});
    }
    if (shape.loader != Address{} && accepts(shape.loader)) builder.addLoader(ObjectId{});
    builder.endReferences();
  };

  if (source.part && source.part->first != 0) {
    builder.resumeReferences();
    slice.start = source.start + kPointerSize + offsetOfElement(*source.part->shape, source.part->first);
  }
  if (source.part) listPart(source.start, *source.part);
  index_.visitObjects(source.start, source.end, [&](Address address) {
    __builtin_prefetch(bytesAt(address) + kBytesAhead);
    const ObjectBytes object(bytesAt(address));
    const TypeShape* shape = shapes_.find(object.methodTable());
    const std::uint32_t length = shape->lengthOf(object);
    listPart(address, {shape, length, 0, length});
  });
  if (slice.table.size() != 0) slice.start = slice.table.runAddresses[0];
  return slice;
}

bool ReferenceScanner::resolve(ObjectTable& table) const {
  bool isSound = true;
  for (std::size_t index = 0; index < targets_.size(); ++index) {
    if (index + kLookupsAhead < targets_.size()) index_.prefetch(targets_[index + kLookupsAhead]);
    table.targets[index] = index_.find(targets_[index]);
    isSound &= isSome(table.targets[index]);
  }
  return isSound;
}

}  // namespace gcdump
