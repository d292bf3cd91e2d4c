#include "dumpfmt/capture/capture.hpp"

#include "dumpfmt/capture/frames.hpp"
#include "dumpfmt/capture/heap_walk.hpp"
#include "dumpfmt/capture/regions.hpp"
#include "dumpfmt/capture/roots.hpp"

namespace gcdump {
namespace {

void copyValues(std::span<const MemoryRange> ranges, ObjectValues& values) {
  for (const MemoryRange& range : ranges) {
    values.ranges.push_back({range.start, range.bytes.size(), values.bytes.size()});
    values.bytes.append(range.bytes);
  }
}

void reportDamage(const HeapBytes& heap, const HeapWalk& walk, Provenance& provenance) {
  std::uint64_t size = 0;
  for (const MemoryRange& range : heap.ranges) size += range.bytes.size();
  const bool isLittle = heap.badRegions == 0 && heap.missingBytes + walk.damagedBytes() < size / 100;
  const auto report = [&](std::uint64_t count, const std::string& problem) {
    if (count != 0) provenance.noteLoss(std::to_string(count) + " " + problem, isLittle);
  };
  report(heap.badRegions,
         "of the heap's regions overlap others or have impossible bounds, and were left out.");
  report(heap.missingBytes, "bytes of the heap are missing from the dump, with the objects in them.");
  report(walk.damagedBytes(),
         "bytes of the heap are damaged and were skipped, the first at " + toHex(walk.firstDamage()) + ".");
}

void reportUnnamedTypes(std::span<const LoadedType* const> types, Provenance& provenance) {
  // A dynamic module's metadata may be younger than the runtime's saved copy, which is no fault of the dump.
  const auto count = std::ranges::count_if(
      types, [](const LoadedType* type) { return type->lacksMetadata && !type->module->isDynamic; });
  if (count == 0) return;
  provenance.warnings.push_back(std::to_string(count) +
                                " types have no names, because the metadata of their assemblies is missing.");
}

}  // namespace

struct Capture::State {
  State(const Memory& memory, Runtime& runtime, Snapshot& target)
      : snapshot(target), types(memory, runtime) {}

  Snapshot& snapshot;
  TypeSystem types;
  MethodCatalog methods{types, snapshot};
  TypeCatalog catalog{types, methods, snapshot};
  FrameCatalog frames{types, methods, snapshot};
};

Capture::Capture(const Memory& memory, Runtime& runtime, Snapshot& snapshot)
    : state_(std::make_unique<State>(memory, runtime, snapshot)) {
  const bool hasEntry =
      !snapshot.modules.empty() && snapshot.modules.front().assembly != "System.Private.CoreLib";
  if (hasEntry) snapshot.process.program = snapshot.modules.front().assembly;
}

Capture::~Capture() = default;

void Capture::walk(const HeapLayout& layout, const CaptureOptions& options) {
  auto& [snapshot, types, methods, catalog, frames] = *state_;
  RootCollector roots(types, catalog, methods, snapshot);
  roots.readListedStatics();

  const HeapBytes heap = gatherHeap(types.memory(), layout.regions);
  HeapWalk walk(types, layout, heap.ranges, snapshot);
  walk.findAllObjects();
  const std::vector<const LoadedType*> heapTypes = walk.describeObjects(catalog, methods);
  roots.readRest(heapTypes, layout, walk.index());
  if (options.keepValues) copyValues(heap.ranges, snapshot.values);
  walk.scanAllReferences();
  roots.addRoots(layout, walk.index());

  snapshot.gc.regions = heap.regions;
  Provenance& provenance = snapshot.provenance;
  provenance.provide({Fact::Fields, Fact::Lengths, Fact::Generations, Fact::Stacks, Fact::Handles,
                      Fact::Methods, Fact::FieldFacts, Fact::StringGroups});
  if (layout.hasFinalizationQueues) provenance.provide({Fact::Finalization});
  if (readDirtyCards(types.memory(), layout.cardTable, heap.regions, snapshot.gc.dirtyCards)) {
    provenance.provide({Fact::Cards});
  }
  reportDamage(heap, walk, provenance);
  reportUnnamedTypes(heapTypes, provenance);
}

TypeId Capture::typeOf(Address methodTable) {
  const bool isMethodTable = classOf(state_->types.memory(), methodTable) != Address{};
  const LoadedType* type = isMethodTable ? state_->types.find(methodTable) : nullptr;
  return type != nullptr ? state_->catalog.idOf(*type) : kNone<TypeId>;
}

FrameId Capture::frameAt(Address returnAddress) {
  return state_->frames.idAt(returnAddress);
}

}  // namespace gcdump
