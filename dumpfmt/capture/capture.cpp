#include "dumpfmt/capture/capture.hpp"

#include "dumpfmt/base/parallel.hpp"
#include "dumpfmt/capture/frames.hpp"
#include "dumpfmt/capture/heap_walk.hpp"
#include "dumpfmt/capture/regions.hpp"
#include "dumpfmt/capture/roots.hpp"
#include "dumpfmt/native/native_capture.hpp"

namespace gcdump {
namespace {

/// Regions end where a next object would start, which a segment that the program laid out falls short of.
std::vector<Region> aroundTheirObjects(std::vector<Region> regions, HeapWalk& walk) {
  Address nextStart = ObjectIndex::kAddressLimit;
  for (std::size_t index = regions.size(); index-- > 0;) {
    Region& region = regions[index];
    const std::optional<FoundObject> last = walk.objectAround(region.end - 1);
    if (last) region.end = std::min(std::max(region.end, last->end()), nextStart);
    nextStart = region.start;
  }
  return regions;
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
  std::optional<ObjectIndex> index;
  std::uint64_t objectCount = 0;
};

Capture::Capture(const Memory& memory, Runtime& runtime, Snapshot& snapshot)
    : state_(std::make_unique<State>(memory, runtime, snapshot)) {
  const bool hasEntry =
      !snapshot.modules.empty() && snapshot.modules.front().assembly != "System.Private.CoreLib";
  if (hasEntry) snapshot.process.program = snapshot.modules.front().assembly;
}

Capture::~Capture() = default;

void Capture::walk(const HeapLayout& layout, const CaptureOptions& options) {
  auto& [snapshot, types, methods, catalog, frames, index, objectCount] = *state_;
  RootCollector roots(types, catalog, methods, snapshot);
  roots.readListedStatics();

  const HeapBytes heap = gatherHeap(types.memory(), layout.regions);
  HeapWalk walk(types, layout, heap.ranges, options, snapshot);
  walk.findAllObjects(methods);
  std::vector<const LoadedType*> heapTypes;
  const auto finishWalk = [&, &state = *state_] {
    heapTypes = walk.describeObjects(state.catalog);
    roots.addRoots(heapTypes, layout, walk);
    state.snapshot.gc.regions = aroundTheirObjects(heap.regions, walk);
    if (options.keepValues) walk.copyValues();
    walk.scanAllReferences();
  };
  if (options.native != nullptr) {
    inParallel(finishWalk, [&] { options.native->settle(walk.index(), walk.objectCount()); });
  } else {
    finishWalk();
  }
  index = walk.takeIndex();
  objectCount = walk.objectCount();

  Provenance& provenance = snapshot.provenance;
  provenance.provide({Fact::Fields, Fact::Lengths, Fact::Generations, Fact::Stacks, Fact::Handles,
                      Fact::Methods, Fact::FieldFacts});
  if (walk.hasStringGroups()) {
    provenance.provide({Fact::StringGroups});
  } else {
    provenance.warnings.emplace_back("Strings were not compared with each other, because memory was short.");
  }
  if (layout.hasFinalizationQueues) provenance.provide({Fact::Finalization});
  if (readDirtyCards(types.memory(), layout.cardTable, heap.regions, snapshot.gc.dirtyCards)) {
    provenance.provide({Fact::Cards});
  }
  reportDamage(heap, walk, provenance);
  reportUnnamedTypes(heapTypes, provenance);
}

std::uint64_t Capture::objectCount() const {
  return state_->objectCount;
}

ObjectId Capture::objectAt(Address address) const {
  return state_->index->find(address);
}

bool Capture::hasObjectIn(Address start, Address end) const {
  return state_->index->lastObjectIn(start, end).has_value();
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
