// One heap at one moment, wherever it came from.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "dumpfmt/model/gc_state.hpp"
#include "dumpfmt/model/history.hpp"
#include "dumpfmt/model/native_memory.hpp"
#include "dumpfmt/model/object_details.hpp"
#include "dumpfmt/model/objects.hpp"
#include "dumpfmt/model/process.hpp"
#include "dumpfmt/model/roots.hpp"
#include "dumpfmt/model/types.hpp"

namespace gcdump {

enum class SourceKind : std::uint8_t { Recorder, Core, GcDumpFile };

/// What a source may lack. Stored in dumps as bit numbers: add at the end only.
enum class Fact : std::uint8_t {
  Fields,   ///< Field names, base types, and the declaring class of statics.
  Lengths,  ///< Without it an object's length is only a way to store its size.
  Generations,
  Stacks,  ///< The thread and method of stack roots.
  Handles,
  Cards,
  Finalization,
  Methods,  ///< Delegates' targets and finalizers' code.
  FieldFacts,
  StringGroups,
  Allocations,
  Identity,
  Ages,
  Areas,
  Residency,
  Malloc,
  MallocSamples,
};

/// Where a snapshot came from, and how far it can be trusted.
struct Provenance {
  SourceKind source = SourceKind::Recorder;
  std::uint32_t facts = 0;
  /// Objects or roots are missing. `warnings` says why.
  bool isIncomplete = false;
  /// Of an incomplete snapshot: only some stacks, or under a hundredth of the heap, are missing.
  bool lacksLittle = false;
  /// Sentences that every report on this snapshot repeats.
  std::vector<std::string> warnings;
  /// For a sampled source: how many objects each one stands for, by type. Otherwise empty.
  std::vector<float> typeWeights;
  /// References that pointed at no object, and were left out.
  std::uint64_t danglingReferences = 0;

  /// Whether its counts may be compared with another snapshot's.
  bool isWholeEnough() const { return !isIncomplete || lacksLittle; }
  void noteLoss(std::string warning, bool isLittle) {
    lacksLittle = isWholeEnough() && isLittle;
    isIncomplete = true;
    warnings.push_back(std::move(warning));
  }
  bool has(Fact fact) const { return (facts >> raw(fact) & 1) != 0; }
  void provide(std::initializer_list<Fact> provided) {
    for (const Fact fact : provided) facts |= 1U << raw(fact);
  }

  static void describe(auto& table) {
    table.member("source", &Provenance::source);
    table.member("facts", &Provenance::facts);
    table.member("is_incomplete", &Provenance::isIncomplete);
    table.member("lacks_little", &Provenance::lacksLittle);
    table.member("warnings", &Provenance::warnings);
    table.member("type_weights", &Provenance::typeWeights);
    table.member("dangling_references", &Provenance::danglingReferences);
  }
};

/// In a snapshot that was loaded, every id is in range, or kNone where its member's default is kNone.
/// Each record's describe() is its part of the file format: see docs/dump-format.md.
struct Snapshot {
  Provenance provenance;
  ProcessInfo process;
  IdVector<ModuleId, Module> modules;
  IdVector<TypeId, Type> types;
  IdVector<FieldId, Field> fields;
  IdVector<MethodId, Method> methods;
  std::vector<FinalizerCall> finalizerCalls;
  ObjectTable objects;
  IdVector<RootId, Root> roots;
  IdVector<ThreadId, Thread> threads;
  GcState gc;
  ObjectDetails details;
  History history;
  NativeMemory native;
  ObjectValues values;

  const Type& typeOf(ObjectId object) const { return types[objects.types[object]]; }
  std::uint64_t sizeOf(ObjectId object) const {
    const Type& type = typeOf(object);
    const std::uint64_t size = type.baseSize + std::uint64_t{objects.lengths[object]} * type.componentSize;
    // SOS rounds the empty string up to the smallest size of an object. A .gcdump's sizes stay as they are.
    return size == 22 && type.baseSize == 22 ? 24 : size;
  }

  /// Costs up to a run's length of steps. Use visitAddresses for many objects.
  Address addressOf(ObjectId object) const;
  /// The object that starts at or contains `address`, or kNone.
  ObjectId objectAt(Address address) const;
  /// The objects that start in `[start, end)`.
  IdRange<ObjectId> objectsIn(Address start, Address end) const;
  /// Calls `visit(ObjectId, Address)` for each object of the range.
  template <class Visit>
  void visitAddresses(IdRange<ObjectId> range, Visit&& visit) const;

  /// Null outside every region.
  const Region* regionAt(Address address) const;
  Generation generationOf(ObjectId object) const;
  /// The field behind a reference of `source`; kNone for a plain array element, or where it is unknown.
  FieldId fieldOf(ObjectId source, const Reference& reference) const {
    const Type& type = typeOf(source);
    if (reference.kind != ReferenceKind::Slot || type.slots.empty()) return kNone<FieldId>;
    if (reference.slot < type.slots.size()) return type.slots[reference.slot];
    return type.kind == TypeKind::Array ? type.slots[reference.slot % type.slots.size()] : kNone<FieldId>;
  }

  /// Everything but `values`, which is read and written only on request.
  static void describe(auto& archive, auto& self) {
    archive.record("provenance", self.provenance);
    archive.record("process", self.process);
    archive.table("modules", self.modules);
    archive.table("types", self.types);
    archive.table("fields", self.fields);
    archive.table("methods", self.methods);
    archive.table("finalizer_calls", self.finalizerCalls);
    ObjectTable::describe(archive, self.objects);
    archive.table("roots", self.roots);
    archive.table("threads", self.threads);
    GcState::describe(archive, self.gc);
    ObjectDetails::describe(archive, self.details);
    History::describe(archive, self.history);
    NativeMemory::describe(archive, self.native);
  }

 private:
  std::size_t runOf(ObjectId object) const;
  Address addressAfter(ObjectId object, Address address) const {
    return address + (sizeOf(object) + 7) / 8 * 8;
  }
  /// The first object that starts at or after `address`, or the number of objects.
  std::size_t firstObjectFrom(Address address) const;
};

template <class Visit>
void Snapshot::visitAddresses(IdRange<ObjectId> range, Visit&& visit) const {
  if (range.size() == 0) return;
  std::size_t nextRun = runOf(*range.begin()) + 1;
  Address address = addressOf(*range.begin());
  for (const ObjectId object : range) {
    if (nextRun < objects.runObjects.size() && objects.runObjects[nextRun] == object) {
      address = objects.runAddresses[nextRun++];
    }
    visit(object, address);
    address = addressAfter(object, address);
  }
}

}  // namespace gcdump
