#include "dumpfmt/capture/collector_state.hpp"

#include "dumpfmt/capture/handle_tables.hpp"
#include "dumpfmt/clr/link_guard.hpp"

namespace gcdump {
namespace {

using HeapMember = CollectorVariables::HeapMember;

constexpr std::uint32_t kMaxHeaps = 1024, kMaxFreeRegionKinds = 8;

/// The start of the collector's record of a region or a segment.
struct HeapSegment {
  static constexpr std::uint64_t kIsFrozen = 1;

  Address end, committedEnd, reservedEnd, usedEnd, start;
  std::uint64_t flags;
  Address next;
};

struct FreeRegionList {
  std::uint64_t count, reservedBytes, committedBytes;
  std::array<std::uint64_t, 4> countersAndLinks;
};

[[noreturn]] void refuseCollector() {
  throw Error(
      "the collector's state cannot be read from it, so it is damaged, or was taken while the runtime was "
      "starting");
}

std::uint64_t committedBytesIn(const Memory& memory, Address lists, std::uint32_t count) {
  std::uint64_t bytes = 0;
  for (const FreeRegionList& list : memory.array<FreeRegionList>(lists, std::min(count, kMaxFreeRegionKinds)))
    bytes += list.committedBytes;
  return bytes;
}

/// The only heap of the workstation collector, or one of the server's.
class CollectorHeap {
 public:
  CollectorHeap(const Memory& memory, const CollectorVariables& collector, std::uint32_t number)
      : memory_(memory), collector_(collector), number_(number) {}

  /// With segments, the young generations have none of their own.
  bool hasRegions() const { return memberOf(0, kFirstSegment) != memberOf(1, kFirstSegment); }

  /// Returns the bytes that the heap has committed. `guard` is for all heaps, which must not share a region.
  std::uint64_t addRegions(LinkGuard& guard, std::vector<Region>& regions) const {
    std::uint64_t committed =
        committedBytesIn(memory_, addressOf(HeapMember::FreeRegions), collector_.freeRegionKinds);
    // Oldest first, so that the ephemeral segment, which gen1 and gen0 share with gen2, counts as gen2.
    for (std::size_t generation = FinalizationQueue::kGenerations; generation-- > 0;) {
      for (Address next = memberOf(generation, kFirstSegment); guard.enters(next);) {
        const auto segment = memory_.read<HeapSegment>(next);
        if (segment.start == Address{}) refuseCollector();
        const bool isFrozen = (segment.flags & HeapSegment::kIsFrozen) != 0;
        Region region{segment.start, segment.end,
                      isFrozen ? Generation::Frozen : static_cast<Generation>(generation), number_};
        if (next == memory_.pointer(addressOf(HeapMember::EphemeralSegment))) splitEphemeral(region, regions);
        if (region.start <= region.end) regions.push_back(region);
        if (!isFrozen) committed += segment.committedEnd - segment.start;
        next = segment.next;
      }
    }
    return committed;
  }

  /// Whether most generations that have objects have their first.
  bool isPresent() const {
    int surplus = 0;
    for (std::size_t generation = 0; generation < FinalizationQueue::kGenerations; ++generation) {
      const Address first = memberOf(generation, kFirstSegment);
      if (first == Address{}) continue;
      const auto segment = memory_.read<HeapSegment>(first);
      if (segment.start == Address{} || segment.start < segment.end)
        surplus += memory_.from(segment.start).empty() ? -1 : 1;
    }
    return surplus >= 0;
  }

  AllocationContext youngContext() const {
    return memory_.read<AllocationContext>(addressIn(0, kAllocationContext));
  }

 private:
  /// Places in the list of a generation's members.
  static constexpr std::size_t kAllocationContext = 0, kFirstSegment = 1, kStartInSegment = 2;

  Address addressOf(HeapMember member) const { return collector_.addressIn(memory_, number_, member); }
  Address addressIn(std::size_t generation, std::size_t member) const {
    return addressOf(HeapMember::Generations) + generation * collector_.generationSize +
           memory_.read<std::uint32_t>(collector_.offsetsInGeneration + member * sizeof(std::uint32_t));
  }
  Address memberOf(std::size_t generation, std::size_t member) const {
    return memory_.pointer(addressIn(generation, member));
  }

  /// The segment being allocated in learns its own end only at the next collection.
  void splitEphemeral(Region& region, std::vector<Region>& regions) const {
    region.end = memory_.pointer(addressOf(HeapMember::EphemeralEnd));
    if (hasRegions()) return;
    for (const Generation young : {Generation::Gen0, Generation::Gen1}) {
      const Address start = memberOf(raw(young), kStartInSegment);
      if (start < region.start || start > region.end) continue;
      regions.push_back({start, region.end, young, number_});
      region.end = start;
    }
  }

  const Memory& memory_;
  const CollectorVariables& collector_;
  std::uint32_t number_;
};

void noteCollection(Provenance& provenance) {
  provenance.isIncomplete = true;
  provenance.warnings.emplace_back(
      "This core was taken in the middle of a garbage collection. Types, threads and the collector's "
      "settings can be trusted, and so can counts in the generations that were not being collected. "
      "Objects that were being moved may be missing or counted twice, and references to them, root paths "
      "and retained sizes may be wrong. Take another dump.");
}

}  // namespace

bool holdsHeap(const Memory& memory, const CollectorVariables& collector) {
  return CollectorHeap(memory, collector, 0).isPresent();
}

std::vector<Region> readFrozenSegments(const Memory& memory, const CollectorVariables& collector) {
  std::vector<Region> regions;
  LinkGuard guard;
  // The first heap has them all.
  CollectorHeap(memory, collector, 0).addRegions(guard, regions);
  std::erase_if(regions, [](const Region& region) { return region.generation != Generation::Frozen; });
  return regions;
}

bool hasCollectorFailed(const Memory& memory, const CollectorVariables& collector) {
  for (std::uint32_t heap = 0; heap < std::min(collector.countHeaps(memory), kMaxHeaps); ++heap) {
    // The record starts with the reason.
    if (memory.read<std::int32_t>(collector.addressIn(memory, heap, HeapMember::LastFailure)) != 0)
      return true;
  }
  return false;
}

void readCollectorState(const Memory& memory, const CollectorVariables& collector, HeapLayout& layout,
                        Snapshot& snapshot) {
  ProcessInfo& process = snapshot.process;
  const CollectorVariables::Bookkeeping bookkeeping = collector.readBookkeeping(memory);
  process.heapCount = collector.countHeaps(memory);
  if (process.heapCount == 0 || process.heapCount > kMaxHeaps) refuseCollector();
  process.isServerGc = collector.isServer(memory);
  process.isConcurrentGc = collector.collectsInBackground(memory);
  process.hasDatas = collector.hasDatas(memory);
  process.hasRegions = CollectorHeap(memory, collector, 0).hasRegions();
  process.heapHardLimit = collector.findHardLimit(memory, bookkeeping.highest - bookkeeping.lowest);
  process.committedBytes = committedBytesIn(memory, collector.regionsToDecommit, collector.freeRegionKinds) +
                           committedBytesIn(memory, collector.freeHugeRegions, 1);
  if (memory.read<std::int32_t>(collector.invalidStructures) != 0) noteCollection(snapshot.provenance);

  layout.cardTable = bookkeeping.cardTable;
  layout.reservedStart = bookkeeping.lowest;
  layout.reservedEnd = bookkeeping.highest;
  layout.isOneReservation = process.hasRegions;
  layout.handles = readHandles(memory, collector);
  layout.hasFinalizationQueues = true;
  LinkGuard guard;
  for (std::uint32_t number = 0; number < process.heapCount; ++number) {
    const CollectorHeap heap(memory, collector, number);
    process.committedBytes += heap.addRegions(guard, layout.regions);
    layout.allocationContexts.push_back(heap.youngContext());
    const FinalizationQueue queue = collector.finalizationQueueOf(memory, number);
    layout.hasFinalizationQueues &= queue.addRegistered(memory, layout.registeredForFinalization) &&
                                    queue.addReady(memory, layout.readyForFinalization);
  }
  if (layout.regions.empty()) refuseCollector();
}

}  // namespace gcdump
