#include "dumpfmt/capture/reference_scanner.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kLookupsAhead = 24;
constexpr std::size_t kBytesAhead = 2048;

/// Calls `visit(Address target, slot)` for each slot that is not null.
template <class Visit>
void visitSlots(const TypeShape& shape, ObjectBytes object, Visit&& visit) {
  if (shape.slotOffsets.empty()) return;
  const bool isArray = shape.componentSize != 0;
  std::uint64_t element = isArray ? shape.baseSize - kObjectHeaderSize - kPointerSize : 0;
  std::uint64_t slot = 0;
  for (std::uint32_t left = isArray ? object.length() : 1; left > 0; --left, element += shape.componentSize) {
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
ScannedSlice ReferenceScanner::scan(const MemoryRange& range, Address start, Address end) {
  ScannedSlice slice = list<Trust::Hopeful>(range, start, end);
  if (!resolve(slice.table)) {
    slice = list<Trust::Checked>(range, start, end);
    resolve(slice.table);
  }
  return slice;
}

template <ReferenceScanner::Trust kTrust>
ScannedSlice ReferenceScanner::list(const MemoryRange& range, Address start, Address end) {
  ScannedSlice slice;
  ObjectTableBuilder builder(slice.table);
  targets_.clear();
  const auto accepts = [&](Address target) {
    const bool isSound = kTrust == Trust::Hopeful || isSome(index_.find(target));
    if (isSound) targets_.push_back(target);
    if (!isSound) ++slice.danglingReferences;
    return isSound;
  };

  auto dependent = std::ranges::lower_bound(dependents_, start, {}, &DependentEdge::key);
  index_.visitObjects(start, end, [&](Address address) {
    const std::byte* bytes = range.bytes.data() + (address - range.start);
    __builtin_prefetch(bytes + kBytesAhead);
    const ObjectBytes object(bytes);
    const TypeShape& shape = *shapes_.find(object.methodTable());
    const std::uint32_t length = shape.lengthOf(object);
    builder.addObject(address, shape.id, length, shape.sizeWith(length));
    slice.end = address + shape.sizeWith(length);

    visitSlots(shape, object, [&](Address target, std::uint64_t slot) {
      if (accepts(target)) builder.addReference(ObjectId{}, slot);
    });
    for (; dependent != dependents_.end() && dependent->key <= address; ++dependent) {
      if (dependent->key == address && accepts(dependent->value)) builder.addDependent(ObjectId{});
    }
    if (shape.loader != Address{} && accepts(shape.loader)) builder.addLoader(ObjectId{});
    builder.endReferences();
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
