#include "gc/recorder/snapshot/heap_survey.hpp"

#include <array>
#include <unordered_set>

#include "dumpfmt/capture/collector_state.hpp"
#include "gc/interface/gathered.hpp"
#include "gc/interface/regions.hpp"

namespace gcdump {
namespace {

/// The stock collector lists heap after heap, each from its oldest generation down.
void numberHeaps(std::vector<Region>& regions) {
  for (std::size_t index = 1; index < regions.size(); ++index) {
    const Region& previous = regions[index - 1];
    regions[index].heap = previous.heap + (regions[index].generation > previous.generation ? 1 : 0);
  }
}

std::vector<HandleRoot> handlesOf(const RunningEngine& engine) {
  struct Scan : gcapi::ScanContext {
    gcapi::HandleManager* manager = nullptr;
    Gathered<HandleRoot> handles;
  } scan;
  scan.manager = &engine.handles;
  const auto visit = [](gcapi::Handle handle, gcapi::Object* dependent, std::uint32_t flags,
                        gcapi::ScanContext* context, bool) {
    auto& self = *static_cast<Scan*>(context);
    RootKind kind = rootKindOfHandle(raw(self.manager->typeOf(handle)));
    if (kind == RootKind::RefCountedHandle && (flags & gcapi::kWeakHandleFlag) != 0) {
      kind = RootKind::WeakOtherHandle;
    }
    self.handles.add({kind, toAddress(handle), toAddress(*handle), toAddress(dependent)});
  };
  engine.collector.scanHandles(visit, gcapi::kMaxGeneration, &scan);
  engine.collector.scanDependentHandles(visit, gcapi::kMaxGeneration, &scan);
  return scan.handles.take();
}

template <class ScanQueue>
std::vector<Address> objectsInQueue(ScanQueue&& scanQueue) {
  struct Scan : gcapi::ScanContext {
    Gathered<Address> objects;
  } scan;
  const gcapi::RootVisitor visit = [](gcapi::Object** slot, gcapi::ScanContext* context, std::uint32_t) {
    static_cast<Scan*>(context)->objects.add(toAddress(*slot));
  };
  scanQueue(visit, &scan);
  return scan.objects.take();
}

void surveyFinalization(const RunningEngine& engine, const Memory& memory, HeapLayout& layout) {
  layout.readyForFinalization = objectsInQueue([&](gcapi::RootVisitor visit, gcapi::ScanContext* scan) {
    engine.collector.scanReadyFinalizers(visit, scan);
  });
  if (engine.scanRegistered != nullptr) {
    layout.registeredForFinalization = objectsInQueue(engine.scanRegistered);
    layout.hasFinalizationQueues = true;
  } else if (engine.variables != nullptr) {
    layout.hasFinalizationQueues = true;
    for (std::uint32_t heap = 0; heap < engine.variables->countHeaps(memory); ++heap) {
      layout.hasFinalizationQueues &= engine.variables->finalizationQueueOf(memory, heap)
                                          .addRegistered(memory, layout.registeredForFinalization);
    }
  }
}

/// The stock collector's own figure dates from its last collection. What it has committed, it has made
/// readable.
std::uint64_t readableBytesIn(const Memory& memory, AddressSpan span) {
  std::uint64_t bytes = 0;
  for (const MemoryRange& range : memory.ranges()) {
    const Address start = std::max(range.start, span.start);
    bytes += std::max(start, std::min(range.end(), span.end)) - start;
  }
  return bytes;
}

std::uint64_t reportedCommittedBytes(gcapi::Collector& collector) {
  std::uint64_t committed = 0;
  std::uint64_t other = 0;
  std::uint32_t otherWord = 0;
  bool otherFlag = false;
  std::array<std::uint64_t, 4 * (gcapi::kPinnedGeneration + 1)> others{};
  collector.getMemoryInfo(&other, &other, &other, &other, &other, &committed, &other, &other, &other, &other,
                          &otherWord, &otherWord, &otherFlag, &otherFlag, others.data(), others.data(),
                          gcapi::CollectionKind::Any);
  return committed;
}

void askCollector(const Layer& layer, const Memory& memory, HeapLayout& layout) {
  const RunningEngine& engine = layer.engine;
  // Without this walk, the region being allocated in would seem to end before its newest objects.
  engine.collector.walkSuspendedHeap([](gcapi::Object*, void*) { return false; }, nullptr, 0, false);
  std::vector<Region> regions = regionsOf(engine.collector, RegionEnd::Allocated);
  if (engine.variables != nullptr) numberHeaps(regions);
  layout.regions.insert(layout.regions.end(), regions.begin(), regions.end());
  layout.handles = handlesOf(engine);
  layout.cardTable = layer.cardTable;
  layout.reservedStart = layer.heapBounds.start;
  layout.reservedEnd = layer.heapBounds.end;
  layout.isOneReservation = true;
  surveyFinalization(engine, memory, layout);
}

/// The built-in collector is read as in a core, since that of .NET 8 cannot be asked.
void readCollector(const Layer& layer, const Memory& memory, HeapLayout& layout, Snapshot& snapshot) {
  layout.regions.clear();
  const std::uint64_t hardLimit = snapshot.process.heapHardLimit;
  readCollectorState(memory, *layer.engine.variables, layout, snapshot);
  snapshot.process.heapHardLimit = hardLimit;
  std::unordered_set<Address> own;
  for (const gcapi::Handle handle : layer.allocations.handles()) own.insert(toAddress(handle));
  std::erase_if(layout.handles, [&](const HandleRoot& root) { return own.contains(root.handle); });
}

}  // namespace

void surveyHeap(const Layer& layer, const Memory& memory, HeapLayout& layout, Snapshot& snapshot) {
  if (layer.engine.isBuiltIn) {
    readCollector(layer, memory, layout, snapshot);
  } else {
    askCollector(layer, memory, layout);
  }
  layout.freeMethodTable = toAddress(layer.engine.runtime.freeMethodTable());

  ProcessInfo& process = snapshot.process;
  gcapi::Collector& collector = layer.engine.collector;
  process.allocatedBytes = collector.allocatedBytes();
  for (int generation = 0; generation <= gcapi::kMaxGeneration; ++generation) {
    process.collections.push_back(collector.collectionCount(generation, 0));
  }
  if (layer.engine.variables != nullptr) {
    process.heapCount = layer.engine.variables->countHeaps(memory);
    process.hasDatas = layer.engine.variables->hasDatas(memory);
    process.committedBytes = readableBytesIn(memory, {layout.reservedStart, layout.reservedEnd});
  } else {
    process.committedBytes = reportedCommittedBytes(collector);
  }
}

}  // namespace gcdump
