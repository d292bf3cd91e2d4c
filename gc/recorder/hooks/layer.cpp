#include "gc/recorder/hooks/layer.hpp"

#include <malloc.h>

#include "gc/interface/gathered.hpp"
#include "gc/recorder/native/malloc_sampler.hpp"

namespace gcdump {
namespace {

using gcapi::Collector;
using gcapi::ExecutionEngine;

Layer* layer = nullptr;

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
  layer = this;
  hookAllocation();
  hookCollections();
  hookFinalization();
  hookBookkeeping();
}

void Layer::hookAllocation() {
  collector_.replace(&Collector::allocate,
                     [](Collector*, gcapi::AllocationContext* context, std::size_t size,
                        std::uint32_t flags) { return layer->allocate(context, size, flags); });
}

gcapi::Object* Layer::allocate(gcapi::AllocationContext* context, std::size_t size, std::uint32_t flags) {
  const std::byte* oldPointer = context->pointer;
  const std::size_t oldRoom = context->limit - context->pointer;
  gcapi::Object* object = collector_.forward(&Collector::allocate, context, size, flags);
  if (object == nullptr) {
    reportFailure(size);
    return nullptr;
  }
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
  runtime_.replace(&ExecutionEngine::suspend,
                   [](ExecutionEngine*, gcapi::SuspendReason reason) { layer->suspend(reason); });
  runtime_.replace(&ExecutionEngine::scanSyncBlocks, [](ExecutionEngine*, gcapi::WeakSlotVisitor visit,
                                                        std::uintptr_t first, std::uintptr_t second) {
    layer->runtime_.forward(&ExecutionEngine::scanSyncBlocks, visit, first, second);
    layer->allocations.objects().scan(layer->engine.collector.condemnedGeneration(),
                                      [&](gcapi::Object** slot) { visit(slot, nullptr, first, second); });
  });
  runtime_.replace(&ExecutionEngine::reportSurvivors, [](ExecutionEngine*, void* heap, bool isCompacting) {
    layer->runtime_.forward(&ExecutionEngine::reportSurvivors, heap, isCompacting);
    layer->identity.survivorsKnown(heap);
  });
  runtime_.replace(&ExecutionEngine::collectionDone, [](ExecutionEngine*, int condemned) {
    layer->identity.collectionDone();
    layer->runtime_.forward(&ExecutionEngine::collectionDone, condemned);
  });
}

void Layer::hookFinalization() {
  collector_.replace(&Collector::nextToFinalize, [](Collector*) {
    gcapi::Object* object = layer->finalizer.pass(
        layer->engine.runtime, [] { return layer->collector_.forward(&Collector::nextToFinalize); });
    if (object != nullptr) ifMemoryAllows([&] { layer->finalizations.finalizing(object); });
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
          layer->cardTable = setsCards ? toAddress(barrier->cardTable) : Address{};
          layer->heapBounds = {toAddress(barrier->lowestAddress), toAddress(barrier->highestAddress)};
        }
        layer->runtime_.forward(&ExecutionEngine::updateWriteBarrier, barrier);
      });
  collector_.replace(&Collector::registerFrozenSegment, [](Collector*, gcapi::FrozenSegmentInfo* info) {
    gcapi::FrozenSegment* segment = layer->collector_.forward(&Collector::registerFrozenSegment, info);
    if (segment != nullptr) ifMemoryAllows([&] { layer->frozenSegments.add(segment, *info); });
    return segment;
  });
  collector_.replace(&Collector::updateFrozenSegment, [](Collector*, gcapi::FrozenSegment* segment,
                                                         std::byte* allocated, std::byte* committed) {
    layer->collector_.forward(&Collector::updateFrozenSegment, segment, allocated, committed);
    layer->frozenSegments.grow(segment, allocated);
  });
  collector_.replace(&Collector::unregisterFrozenSegment, [](Collector*, gcapi::FrozenSegment* segment) {
    layer->frozenSegments.remove(segment);
    layer->collector_.forward(&Collector::unregisterFrozenSegment, segment);
  });
  // Under server GC, a scan of roots passes over the threads that belong to other heaps.
  collector_.replace(&Collector::isContextOfHeap,
                     [](Collector*, gcapi::AllocationContext* context, int heap) {
                       return layer->isScanningEveryThread_ ||
                              layer->collector_.forward(&Collector::isContextOfHeap, context, heap);
                     });
  collector_.replace(&Collector::visitConfiguration,
                     [](Collector*, void* state, gcapi::ConfigurationVisitor visit) {
                       layer->collector_.forward(&Collector::visitConfiguration, state, visit);
                       visit(state, "GCDumpSocket", "GCDump.Socket", gcapi::ConfigurationType::Text,
                             reinterpret_cast<std::int64_t>(layer->socketPath_.c_str()));
                     });
}

void Layer::suspend(gcapi::SuspendReason reason) {
  runtime_.forward(&ExecutionEngine::suspend, reason);
  const std::uint64_t heldBefore = historyBytes();
  finalizations.suspended();
  ifMemoryAllows([&] { allocations.suspended(engine.collector); });
  identity.suspended();
  // Freed memory would otherwise stay with malloc, where the collector cannot use it.
  if (historyBytes() < heldBefore) malloc_trim(0);
}

void Layer::suspend() {
  suspend(gcapi::SuspendReason::Preparation);
}

void Layer::restart() {
  runtime_.forward(&ExecutionEngine::restart, false);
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
