// The object graph as columns. Objects are numbered in address order.
#pragma once

#include <cstdint>
#include <span>

#include "dumpfmt/base/column.hpp"
#include "dumpfmt/base/ids.hpp"

namespace gcdump {

inline constexpr std::uint64_t kMaxObjects = 2'000'000'000;
inline constexpr std::uint64_t kMaxReferences = 4'000'000'000;

enum class ReferenceKind : std::uint8_t {
  Slot,       ///< A field or an array element.
  Dependent,  ///< A dependent handle: the source is its key, the target its value.
  Loader,     ///< From an instance of a collectible type to that type's LoaderAllocator.
};

struct Reference {
  ObjectId target = kNone<ObjectId>;
  ReferenceKind kind = ReferenceKind::Slot;
  /// For Slot: which of the source's reference slots, null ones included. See Type::slots.
  std::uint64_t slot = 0;
};

struct ObjectTable {
  /// Objects in a run follow each other at their sizes rounded up to 8, so only runs store an address.
  static constexpr std::uint32_t kMaxRunLength = 64;
  /// Codes in `slotGaps`. Any smaller value is the number of null slots before the reference.
  static constexpr std::uint8_t kLoaderCode = 253, kDependentCode = 254, kWideGapCode = 255;

  Column<TypeId, ObjectId> types;
  /// Elements of an array, characters of a string, otherwise 0.
  Column<std::uint32_t, ObjectId> lengths;
  /// Where each object's references start in `targets`, and one more entry for the end.
  Column<std::uint32_t> firstReference;
  Column<ObjectId> targets;
  Column<std::uint8_t> slotGaps;
  /// For each kWideGapCode in ascending order: the reference's index, and its slot.
  Column<std::uint32_t> wideGapReferences;
  Column<std::uint64_t> wideGapSlots;
  Column<ObjectId> runObjects;
  Column<Address> runAddresses;

  std::size_t size() const { return types.size(); }
  IdRange<ObjectId> ids() const { return {0, size()}; }

  /// The fast way through the graph, when it does not matter which slot holds a reference.
  std::span<const ObjectId> targetsOf(ObjectId source) const {
    return {targets.data() + firstReference[raw(source)], targets.data() + firstReference[raw(source) + 1]};
  }

  /// Calls `visit(Reference)` for each reference of `source` in slot order, while it returns true.
  template <class Visit>
  void visitReferences(ObjectId source, Visit&& visit) const {
    std::uint64_t nextSlot = 0;
    const std::uint32_t end = firstReference[raw(source) + 1];
    for (std::uint32_t index = firstReference[raw(source)]; index < end; ++index) {
      Reference reference{.target = targets[index]};
      const std::uint8_t gap = slotGaps[index];
      if (gap < kLoaderCode || gap == kWideGapCode) [[likely]] {
        reference.slot = gap == kWideGapCode ? wideGapSlot(index) : nextSlot + gap;
        nextSlot = reference.slot + 1;
      } else {
        reference.kind = gap == kLoaderCode ? ReferenceKind::Loader : ReferenceKind::Dependent;
      }
      if (!visit(reference)) return;
    }
  }

  std::uint64_t wideGapSlot(std::uint32_t reference) const;

  static void describe(auto& archive, auto& self) {
    archive.column("objects.type", self.types);
    archive.column("objects.length", self.lengths);
    archive.ascending("objects.first_reference", self.firstReference);
    archive.targets("references.target", self.targets, self.firstReference);
    archive.column("references.slot_gap", self.slotGaps);
    archive.ascending("wide_gaps.reference", self.wideGapReferences);
    archive.column("wide_gaps.slot", self.wideGapSlots);
    archive.ascending("runs.object", self.runObjects);
    archive.ascending("runs.address", self.runAddresses);
  }
};

/// Fills an ObjectTable. Objects and references are two separate streams, so a producer may list every
/// object before any reference, and may fill several tables on several threads and append them.
class ObjectTableBuilder {
 public:
  explicit ObjectTableBuilder(ObjectTable& table) : table_(table) { table_.firstReference.add(0); }

  /// Addresses must not descend. `size` is what Snapshot::sizeOf will say for this type and length.
  ObjectId addObject(Address address, TypeId type, std::uint32_t length, std::uint64_t size) {
    const auto object = makeId<ObjectId>(table_.size());
    if (address != nextAddress_ || roomInRun_ == 0) startRun(object, address);
    --roomInRun_;
    nextAddress_ = address + (size + 7) / 8 * 8;
    table_.types.add(type);
    table_.lengths.add(length);
    return object;
  }

  /// Adds a reference to the object whose references are being listed. Slots must ascend.
  void addReference(ObjectId target, std::uint64_t slot) {
    const std::uint64_t gap = slot - nextSlot_;
    nextSlot_ = slot + 1;
    if (gap >= ObjectTable::kLoaderCode) [[unlikely]] {
      addWideGap(target, slot);
    } else {
      addCoded(target, static_cast<std::uint8_t>(gap));
    }
  }
  void addDependent(ObjectId value) { addCoded(value, ObjectTable::kDependentCode); }
  void addLoader(ObjectId loader) { addCoded(loader, ObjectTable::kLoaderCode); }

  /// Moves on to the next object's references. Call it once for every object, in order.
  void endReferences() {
    if (table_.targets.size() > kMaxReferences) refuseReferences();
    table_.firstReference.add(static_cast<std::uint32_t>(table_.targets.size()));
    nextSlot_ = 0;
  }

  /// For a table that starts in the middle of an object's references, where the slot before is not known.
  void resumeReferences() { nextSlot_ = std::uint64_t{1} << 63; }

  /// Takes over a table built for what comes next, whose targets are final ids. A builder either adds or
  /// appends. One that appends does not mind if its table is emptied in between.
  void append(const ObjectTable& part);

 private:
  void addCoded(ObjectId target, std::uint8_t code) {
    table_.targets.add(target);
    table_.slotGaps.add(code);
  }
  void startRun(ObjectId object, Address address);
  void addWideGap(ObjectId target, std::uint64_t slot);
  [[noreturn]] static void refuseReferences();

  ObjectTable& table_;
  Address nextAddress_{};
  std::uint32_t roomInRun_ = 0;
  std::uint64_t nextSlot_ = 0;
  std::uint64_t appendedObjects_ = 0;
  std::uint64_t appendedReferences_ = 0;
};

}  // namespace gcdump
