#include "gc/recorder/hooks/layer.hpp"

#include "dumpfmt/capture/collector_state.hpp"
#include "gc/interface/gathered.hpp"
#include "gc/recorder/native/malloc_sampler.hpp"
#include "gc/system/host.hpp"

namespace gcdump {
namespace {

using gcapi::Collector;
using gcapi::ExecutionEngine;

std::atomic<Layer*> current = nullptr;

Layer& layer() {
  return *current.load(std::memory_order_acquire);
}

/// History of this size is kept whatever happens. It is no more than the recorder's library takes.
constexpr std::uint64_t kNegligibleBytes = 500'000;

/// No exception may cross into the runtime. When memory runs out, a record is lost and the program goes on.
template <class Record>
void ifMemoryAllows(Record&& record) noexcept {
  try {
    record();
  } catch (const std::bad_alloc&) {
  }
}

}  // namespace

Layer::Layer(const RunningEngine& running)
    : engine(running), identity(running.collector), runtime_(running.runtime), collector_(running.collector) {
  current = this;
  if (engine.isBuiltIn) {
    hasAllocated_ = true;
    allocations.useHandles(engine.handles);
    hookBuiltInCollections();
  } else {
    hookCollections();
    hookBookkeeping();
  }
  hookAllocation();
  hookFinalization();
  hookQuestions();
}

void Layer::remove() {
  isRemoved_ = true;
  collector_.remove();
  allocations.giveUp();
  identity.giveUp();
  noteSuspension();
  allocations.destroyHandles();
}

void Layer::hookAllocation() {
  collector_.replace(&Collector::allocate,
                     [](Collector*, gcapi::AllocationContext* context, std::size_t size,
                        std::uint32_t flags) { return layer().allocate(context, size, flags); });
}

gcapi::Object* Layer::allocate(gcapi::AllocationContext* context, std::size_t size, std::uint32_t flags) {
  const std::byte* oldPointer = context->pointer;
  const std::size_t oldRoom = context->limit - context->pointer;
  gcapi::Object* object = collector_.forward(&Collector::allocate, context, size, flags);
  if (object == nullptr) {
    reportFailure(size);
    return nullptr;
  }
  if (isRemoved_.load(std::memory_order_relaxed)) return object;
  if (!hasAllocated_.load(std::memory_order_relaxed)) hasAllocated_ = true;

  const Address start = toAddress(object);
  const bool isFromOldContext = start == toAddress(oldPointer) && size <= oldRoom;
  if (!isFromOldContext && identity.isFollowing()) {
    identity.claimed({start, start + (size + 7) / 8 * 8});
    if (context->pointer != oldPointer || (flags & (gcapi::kOnLargeHeap | gcapi::kOnPinnedHeap)) == 0) {
      identity.claimed({toAddress(context->pointer), toAddress(context->limit) + gcapi::kMinObjectSize});
    }
  }
  ifMemoryAllows([&] {
    if ((flags & gcapi::kFinalizable) != 0) finalizations.allocated(object, context);
    allocations.allocated(object, size, (flags & gcapi::kOnLargeHeap) != 0);
  });
  return object;
}

void Layer::reportFailure(std::size_t size) noexcept {
  if (!onFailedAllocation || !hasStarted()) return;
  // The caller is ready for a collection at this point, and so for a pause.
  const bool wasCooperative = engine.runtime.enterPreemptiveMode();
  try {
    onFailedAllocation(size);
  } catch (const std::exception&) {
    // The program must get its own exception, with or without a dump.
  }
  if (wasCooperative) engine.runtime.enterCooperativeMode();
}

bool Layer::hasHistoryToGiveUp() const {
  return identity.isFollowing() || historyBytes() + MallocSampler::heldBytes() > kNegligibleBytes;
}

bool Layer::fitHistoryInto(const Allowance& allowance) {
  // Identity can multiply in one collection, and a program's own needs peak in one. So it leaves a wide
  // margin.
  const std::uint64_t margin = std::min<std::uint64_t>(allowance.limit / 32, 256'000'000);
  identity.fitInto(std::max(kNegligibleBytes, (allowance.room - std::min(allowance.room, margin)) / 4));
  // Allocation sites are bounded, and worth most in the dump of a program that is nearly full.
  if (allocations.heldBytes() > std::max(kNegligibleBytes, allowance.room / 2)) allocations.giveUp();
  if (MallocSampler::heldBytes() > std::max(kNegligibleBytes, allowance.room / 2)) MallocSampler::giveUp();
  return (identity.hasGivenUp() && identity.heldBytes() != 0) ||
         (allocations.hasGivenUp() && allocations.heldBytes() != 0);
}

void Layer::hookCollections() {
  runtime_.replace(&ExecutionEngine::suspend, [](ExecutionEngine*, gcapi::SuspendReason reason) {
    layer().runtime_.forward(&ExecutionEngine::suspend, reason);
    layer().noteSuspension();
  });
  runtime_.replace(&ExecutionEngine::scanSyncBlocks, [](ExecutionEngine*, gcapi::WeakSlotVisitor visit,
                                                        std::uintptr_t first, std::uintptr_t second) {
    layer().runtime_.forward(&ExecutionEngine::scanSyncBlocks, visit, first, second);
    layer().allocations.objects().scan(layer().engine.collector.condemnedGeneration(),
                                       [&](gcapi::Object** slot) { visit(slot, nullptr, first, second); });
  });
  runtime_.replace(&ExecutionEngine::reportSurvivors, [](ExecutionEngine*, void* heap, bool isCompacting) {
    layer().runtime_.forward(&ExecutionEngine::reportSurvivors, heap, isCompacting);
    layer().identity.survivorsKnown(heap);
  });
  runtime_.replace(&ExecutionEngine::collectionDone, [](ExecutionEngine*, int condemned) {
    layer().identity.collectionDone();
    layer().runtime_.forward(&ExecutionEngine::collectionDone, condemned);
  });
}

/// The same notices, from the calls that the runtime makes to the collector while it collects.
void Layer::hookBuiltInCollections() {
  collector_.replace(&Collector::setCollecting, [](Collector*, bool isStarting) {
    Layer& self = layer();
    if (!isStarting) self.identity.collectionDone();
    self.notedCollection_.reset();
    self.collector_.forward(&Collector::setCollecting, isStarting);
  });
  // The runtime asks for this in each compacting collection, as long as a profiler wants moved objects.
  collector_.replace(&Collector::walkSurvivors, [](Collector*, void* heap, gcapi::SurvivorVisitor visit,
                                                   void* state, gcapi::SurvivorWalk walk, int generation) {
    thread_local bool isOwnWalk = false;
    layer().collector_.forward(&Collector::walkSurvivors, heap, visit, state, walk, generation);
    if (walk != gcapi::SurvivorWalk::Blocking || std::exchange(isOwnWalk, true)) return;
    layer().identity.survivorsKnown(heap);
    isOwnWalk = false;
  });
}

/// Each of the collector's threads scans roots before anything moves. One suspension may hold two
/// collections.
void Layer::noteRootScan() {
  const unsigned collection = engine.collector.collectionIndex();
  const std::lock_guard lock(notingMutex_);
  if (std::exchange(notedCollection_, collection) == collection) return;
  identity.collectionDone();
  noteSuspension();
}

void Layer::hookFinalization() {
  collector_.replace(&Collector::nextToFinalize, [](Collector*) {
    gcapi::Object* object = layer().finalizer.pass(
        layer().engine.runtime, [] { return layer().collector_.forward(&Collector::nextToFinalize); });
    if (object != nullptr) ifMemoryAllows([&] { layer().finalizations.finalizing(object); });
    return object;
  });
}

void Layer::hookBookkeeping() {
  runtime_.replace(
      &ExecutionEngine::updateWriteBarrier, [](ExecutionEngine*, gcapi::BarrierParameters* barrier) {
        if (barrier->operation == gcapi::BarrierOperation::Initialize ||
            barrier->operation == gcapi::BarrierOperation::Resize) {
          // With an empty range of young objects the barrier sets no cards, and a dump must claim none.
          const bool setsCards = barrier->operation != gcapi::BarrierOperation::Initialize ||
                                 barrier->ephemeralLow != barrier->ephemeralHigh;
          layer().cardTable = setsCards ? toAddress(barrier->cardTable) : Address{};
          layer().heapBounds = {toAddress(barrier->lowestAddress), toAddress(barrier->highestAddress)};
        }
        layer().runtime_.forward(&ExecutionEngine::updateWriteBarrier, barrier);
      });
  collector_.replace(&Collector::registerFrozenSegment, [](Collector*, gcapi::FrozenSegmentInfo* info) {
    gcapi::FrozenSegment* segment = layer().collector_.forward(&Collector::registerFrozenSegment, info);
    if (segment != nullptr) ifMemoryAllows([&] { layer().frozenSegments_.add(segment, *info); });
    return segment;
  });
  collector_.replace(&Collector::updateFrozenSegment, [](Collector*, gcapi::FrozenSegment* segment,
                                                         std::byte* allocated, std::byte* committed) {
    layer().collector_.forward(&Collector::updateFrozenSegment, segment, allocated, committed);
    layer().frozenSegments_.grow(segment, allocated);
  });
  collector_.replace(&Collector::unregisterFrozenSegment, [](Collector*, gcapi::FrozenSegment* segment) {
    layer().frozenSegments_.remove(segment);
    layer().collector_.forward(&Collector::unregisterFrozenSegment, segment);
  });
}

void Layer::hookQuestions() {
  // Under server GC, a scan of roots passes over the threads that belong to other heaps.
  collector_.replace(&Collector::isContextOfHeap,
                     [](Collector*, gcapi::AllocationContext* context, int heap) {
                       if (layer().isScanningEveryThread_) return true;
                       if (layer().engine.isBuiltIn) layer().noteRootScan();
                       return layer().collector_.forward(&Collector::isContextOfHeap, context, heap);
                     });
  collector_.replace(&Collector::visitConfiguration,
                     [](Collector*, void* state, gcapi::ConfigurationVisitor visit) {
                       layer().collector_.forward(&Collector::visitConfiguration, state, visit);
                       visit(state, "GCDumpSocket", "GCDump.Socket", gcapi::ConfigurationType::Text,
                             reinterpret_cast<std::int64_t>(layer().socketPath_.load()));
                     });
}

void Layer::noteSuspension() {
  const std::uint64_t heldBefore = historyBytes();
  finalizations.suspended();
  ifMemoryAllows([&] { allocations.suspended(engine.collector); });
  identity.suspended();
  if (historyBytes() < heldBefore) returnFreedMemory();
}

void Layer::suspend() {
  runtime_.forward(&ExecutionEngine::suspend, gcapi::SuspendReason::Preparation);
  noteSuspension();
}

void Layer::restart() {
  runtime_.forward(&ExecutionEngine::restart, false);
}

std::vector<Region> Layer::frozenSegments() const {
  if (!engine.isBuiltIn) return frozenSegments_.regions();
  // The collector's own pointers need no check.
  constexpr Address kLowest{4096};
  const Memory everything({{kLowest, {toPointer<const std::byte>(kLowest), std::size_t{1} << 56}}});
  return readFrozenSegments(everything, *engine.variables);
}

HeapLayout Layer::layoutOfAllocation() const {
  Gathered<AllocationContext> contexts;
  engine.runtime.visitAllocationContexts(
      [](gcapi::AllocationContext* context, void* state) {
        if (context->pointer == nullptr) return;
        static_cast<decltype(contexts)*>(state)->add(
            {toAddress(context->pointer), toAddress(context->limit)});
      },
      &contexts);
  return {.regions = frozenSegments(), .allocationContexts = contexts.take()};
}

std::vector<StackRoot> Layer::scanStacks() {
  struct Scan : gcapi::ScanContext {
    Gathered<StackRoot> roots;
  } scan;
  const auto visit = [](gcapi::Object** slot, gcapi::ScanContext* context, std::uint32_t flags) {
    if (*slot == nullptr) return;
    static_cast<Scan*>(context)->roots.add(
        {toAddress(*slot), toAddress(slot), toAddress(context->thread), toAddress(context->methodDesc),
         (flags & gcapi::kInteriorRoot) != 0, (flags & gcapi::kPinnedRoot) != 0});
  };
  isScanningEveryThread_ = true;
  // With the oldest generation condemned, server GC would report statics as if they were on a stack.
  engine.runtime.scanRoots(visit, gcapi::kMaxGeneration - 1, gcapi::kMaxGeneration, &scan);
  isScanningEveryThread_ = false;
  return scan.roots.take();
}

}  // namespace gcdump
