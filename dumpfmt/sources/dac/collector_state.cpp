#include "dumpfmt/sources/dac/collector_state.hpp"

#include <set>

#include "dumpfmt/sources/dac/roots.hpp"

namespace gcdump {
namespace {

constexpr std::uint32_t kGenerationCount = FinalizationQueue::kGenerations;
constexpr std::uint32_t kMaxHeaps = 1024;

struct HeapState {
  sos::HeapData data{};
  std::array<sos::GenerationData, kGenerationCount> generations{};
  FinalizationQueue finalization;

  bool hasRegions() const { return generations[0].firstSegment != generations[1].firstSegment; }
};

struct CollectorFacts {
  sos::Collector collector{};
  Address freeMethodTable{};
  bool hasDatas = false;
  bool isConcurrent = false;
  AllocationContext globalContext;
  std::uint64_t freeRegionBytes = 0;
};

struct Segment {
  sos::SegmentData data{};
  Generation generation = Generation::Unknown;
  std::uint32_t heap = 0;
};

[[noreturn]] void refuseCollector() {
  throw Error(
      "the collector's state cannot be read from it, so it is damaged, or was taken while the runtime "
      "was starting");
}

CollectorFacts askFacts(Dac& dac) {
  const auto collector = dac.get<sos::Collector>(sos::kCollector);
  const auto types = dac.get<sos::WellKnownTypes>(sos::kWellKnownTypes);
  if (!collector || !types || collector->heapCount == 0 || collector->heapCount > kMaxHeaps)
    refuseCollector();
  CollectorFacts facts{.collector = *collector, .freeMethodTable = types->free};
  facts.hasDatas = collector->isServer != 0 && dac.get<std::int32_t>(sos::kDatasMode) == 1;
  if (const auto variables = dac.target().collectorVariables())
    facts.isConcurrent = variables->collectsInBackground(dac.memory());
  dac.call(sos::kGlobalAllocationContext, &facts.globalContext.pointer, &facts.globalContext.limit);
  if (const auto regions = dac.get<void*>(sos::kFreeRegions)) {
    for (const auto& region : Dac::drain<sos::MemoryRegion>(*regions)) facts.freeRegionBytes += region.size;
  }
  return facts;
}

/// `heap` is a server heap's address, or absent for the workstation collector.
template <class... Heap>
HeapState askHeap(Dac& dac, const std::array<sos::Slot, 3>& slots, Heap... heap) {
  HeapState state;
  std::uint32_t count = 0;
  const auto endCount = static_cast<std::uint32_t>(state.finalization.ends.size());
  const bool isRead = dac.call(slots[0], heap..., &state.data) &&
                      dac.call(slots[1], heap..., kGenerationCount, state.generations.data(), &count) &&
                      dac.call(slots[2], heap..., endCount, state.finalization.ends.data(), &count);
  if (!isRead) refuseCollector();
  return state;
}

std::vector<HeapState> askHeaps(Dac& dac, const sos::Collector& collector) {
  if (collector.isServer == 0) {
    return {
        askHeap(dac, {sos::kWorkstationHeap, sos::kWorkstationGenerations, sos::kWorkstationFinalization})};
  }
  std::vector<HeapState> heaps;
  for (const Address heap : dac.list<Address>(sos::kServerHeaps, collector.heapCount)) {
    heaps.push_back(
        askHeap(dac, {sos::kServerHeap, sos::kServerGenerations, sos::kServerFinalization}, heap));
  }
  if (heaps.empty()) refuseCollector();
  return heaps;
}

/// Oldest generation first, so that the ephemeral segment, which gen1 and gen0 share with it, counts as gen2.
std::vector<Segment> askSegments(Dac& dac, const HeapState& heap, std::uint32_t heapNumber) {
  std::vector<Segment> segments;
  std::set<Address> seen = {Address{}};
  for (std::size_t generation = kGenerationCount; generation-- > 0;) {
    for (Address next = heap.generations[generation].firstSegment; seen.insert(next).second;) {
      auto data = dac.get<sos::SegmentData>(sos::kSegment, next);
      if (!data) refuseCollector();
      // The segment being allocated in learns its own end only at the next collection.
      if (next == heap.data.ephemeralSegment) data->end = heap.data.ephemeralEnd;
      const bool isFrozen = (data->flags & sos::SegmentData::kFrozen) != 0;
      segments.push_back(
          {*data, isFrozen ? Generation::Frozen : static_cast<Generation>(generation), heapNumber});
      next = data->next;
    }
  }
  return segments;
}

void addRegions(const Segment& segment, const HeapState& heap, std::vector<Region>& regions) {
  Region region{segment.data.start, segment.data.end, segment.generation, segment.heap};
  if (!heap.hasRegions() && segment.data.address == heap.data.ephemeralSegment) {
    for (const Generation young : {Generation::Gen0, Generation::Gen1}) {
      const Address start = heap.generations[raw(young)].start;
      if (start < region.start || start > region.end) continue;
      regions.push_back({start, region.end, young, segment.heap});
      region.end = start;
    }
  }
  if (region.start <= region.end) regions.push_back(region);
}

void describeCollector(const CollectorFacts& facts, const HeapState& heap, Snapshot& snapshot) {
  ProcessInfo& process = snapshot.process;
  process.isServerGc = facts.collector.isServer != 0;
  process.isConcurrentGc = facts.isConcurrent;
  process.hasDatas = facts.hasDatas;
  process.hasRegions = heap.hasRegions();
  process.heapCount = facts.collector.heapCount;
  process.committedBytes = facts.freeRegionBytes;
  if (facts.collector.isBetweenCollections != 0) return;
  snapshot.provenance.isIncomplete = true;
  snapshot.provenance.warnings.emplace_back(
      "This core was taken in the middle of a garbage collection. Types, threads and the collector's "
      "settings "
      "can be trusted, and so can counts in the generations that were not being collected. Objects that were "
      "being moved may be missing or counted twice, and references to them, root paths and retained sizes "
      "may "
      "be wrong. Take another dump.");
}

}  // namespace

bool hasCollectorFailed(DacProcess& dac) {
  return dac.ask([](Dac& child) {
    const auto collector = child.get<sos::Collector>(sos::kCollector).value_or(sos::Collector{});
    const auto hasFailed = [&](sos::Slot slot, auto... heap) {
      return child.get<sos::AllocationFailure>(slot, heap...).value_or(sos::AllocationFailure{}).reason != 0;
    };
    if (collector.isServer == 0) return hasFailed(sos::kWorkstationFailure);
    return std::ranges::any_of(child.list<Address>(sos::kServerHeaps, collector.heapCount),
                               [&](Address heap) { return hasFailed(sos::kServerFailure, heap); });
  });
}

void readCollectorState(DacProcess& dac, const Memory& memory, HeapLayout& layout, Snapshot& snapshot) {
  const CollectorFacts facts = dac.ask([](Dac& child) { return askFacts(child); });
  const auto heaps = dac.ask([facts](Dac& child) { return askHeaps(child, facts.collector); });
  describeCollector(facts, heaps.front(), snapshot);
  snapshot.process.heapHardLimit = dac.ask([heap = heaps.front().data](Dac& child) {
    const auto variables = child.target().collectorVariables();
    return variables ? variables->findHardLimit(child.memory(), heap.highest - heap.lowest) : 0;
  });
  layout.freeMethodTable = facts.freeMethodTable;
  layout.cardTable = heaps.front().data.cardTable;
  layout.reservedStart = heaps.front().data.lowest;
  layout.reservedEnd = heaps.front().data.highest;
  layout.isOneReservation = heaps.front().hasRegions();
  layout.hasFinalizationQueues = true;

  layout.allocationContexts = {facts.globalContext};
  for (const ManagedThread& thread : readThreads(dac)) layout.allocationContexts.push_back(thread.context);
  for (std::uint32_t number = 0; number < heaps.size(); ++number) {
    const HeapState& heap = heaps[number];
    for (const Segment& segment :
         dac.ask([heap, number](Dac& child) { return askSegments(child, heap, number); })) {
      addRegions(segment, heap, layout.regions);
      if (segment.generation != Generation::Frozen)
        snapshot.process.committedBytes += segment.data.committedEnd - segment.data.start;
    }
    layout.allocationContexts.push_back(
        {heap.generations[0].allocationPointer, heap.generations[0].allocationLimit});
    layout.hasFinalizationQueues &=
        heap.finalization.addRegistered(memory, layout.registeredForFinalization) &&
        heap.finalization.addReady(memory, layout.readyForFinalization);
  }
  std::erase_if(layout.allocationContexts,
                [](const AllocationContext& context) { return context.pointer == Address{}; });
}

}  // namespace gcdump
