#include "gc/engines/phases/trace_worker.hpp"

namespace gcdump::engines {
namespace {

/// How many objects are on their way into the cache while the worker handles another.
constexpr std::size_t kPrefetchDepth = 32;
/// A typical object ends about here, which is often in the next cache line.
constexpr std::size_t kSecondLine = 3 * kWord;
constexpr std::size_t kStepsBetweenOffers = 64;

/// For all but the type word, which other workers may be racing to replace.
[[gnu::always_inline]] inline void copyBody(Ref to, Ref from, std::size_t size) {
  constexpr std::size_t kChunk = 2 * kWord;
  constexpr std::size_t kLargestInline = 256;
  std::memcpy(to - kHeaderSize, from - kHeaderSize, kHeaderSize);
  const std::size_t end = size - kHeaderSize;
  if (size > kLargestInline) {
    std::memcpy(to + kWord, from + kWord, end - kWord);
    return;
  }
  std::size_t offset = kWord;
  for (; offset + kChunk <= end; offset += kChunk) std::memcpy(to + offset, from + offset, kChunk);
  std::memcpy(to + end - kWord, from + end - kWord, kWord);
}

template <class T>
void releaseIfLarge(std::vector<T>& list) {
  list.clear();
  if (list.capacity() * sizeof(void*) > 4 * kMiB) list.shrink_to_fit();
}

}  // namespace

TraceWorker::TraceWorker(Heap& heap, WorkPool& pool)
    : heap_(heap),
      pool_(pool),
      base_(addressOf(heap.arena.base())),
      size_(heap.arena.size()),
      smallSize_(heap.arena.laneSize()),
      states_(heap.map.states()),
      buffers_{SurvivorBuffer(heap.map, heap.regions, 1), SurvivorBuffer(heap.map, heap.regions, kOldest)} {}

void TraceWorker::begin() {
  regionBytes_.resize(heap_.map.extent(Lane::Small) >> kRegionShift);
  releaseIfLarge(copied_);
  releaseIfLarge(work_.slots);
}

void TraceWorker::finish(TraceTally& tally) {
  for (SurvivorBuffer& buffer : buffers_) buffer.close(tally.filled);
  tally.cardReferencesToGen1 += std::exchange(cardReferencesToGen1_, 0);
}

/// A region's state already holds the generation of its survivors, so the card is settled before the move.
[[gnu::always_inline]] inline void TraceWorker::visit(Ref* slot, unsigned holderGeneration) {
  const std::size_t offset = offsetOf(loadShared(*slot));
  if (offset >= size_) return;
  const RegionState state = states_[offset >> kRegionShift];
  if (state.generation() < holderGeneration) heap_.arena.setCard(slot);
  if (state.has(RegionState::kCondemned)) work_.slots.push_back(slot);
}

/// The type word stands in for a reference to the loader.
void TraceWorker::visitLoader(Ref object, unsigned holderGeneration) {
  Ref loader = heap_.loaderOf(object);
  const RegionState state = heap_.map.stateOf(loader);
  if (state.generation() < holderGeneration) heap_.arena.setCard(object);
  if (state.has(RegionState::kCondemned) && (loaders_.empty() || loaders_.back() != loader)) {
    loaders_.push_back(loader);
  }
}

[[gnu::always_inline]] inline void TraceWorker::scan(Ref object, const Type& type, std::size_t size,
                                                     unsigned generation) {
  if (!type.has(Type::kHasReferences | Type::kIsCollectible)) return;
  if (type.has(Type::kIsCollectible)) [[unlikely]] {
    visitLoader(object, generation);
  }
  if (size > Slice::kStep) [[unlikely]] {
    if (type.has(Type::kHasReferences)) work_.slices.push_back({object, object, object + size});
    return;
  }
  forEachSlot(
      object, type, size, [&](Ref * slot) __attribute__((always_inline)) { visit(slot, generation); });
}

[[gnu::always_inline]] inline Ref TraceWorker::copy(Ref object, unsigned generation) {
  const Type* type = loadShared(typeSlot(object));
  if (Ref earlier = copyOf(type)) return earlier;
  const std::size_t size = sizeOf(object, *type);
  SurvivorBuffer& buffer = buffers_[generation - 1];
  Ref copy = buffer.allocate(size);
  copyBody(copy, object, size);
  typeSlot(copy) = type;

  const auto* forwarding = reinterpret_cast<const Type*>(copy + 1);
  if (!isShared_) {
    typeSlot(object) = forwarding;
  } else if (const Type* seen = type;
             !std::atomic_ref(typeSlot(object)).compare_exchange_strong(seen, forwarding)) {
    buffer.undo(copy, size);
    return copyOf(seen);
  }
  heap_.map.marks.set(copy);
  regionBytes_[offsetOf(object) >> kRegionShift].copied += size;
  copied_.push_back(object);
  scan(copy, *type, size, generation);
  return copy;
}

/// For an object in the arena. A slot may be met twice, and by then refer to a copy.
[[gnu::always_inline]] inline Ref TraceWorker::reach(Ref object) {
  const std::size_t offset = offsetOf(object);
  const RegionState state = states_[offset >> kRegionShift];
  if (state.has(RegionState::kEvacuating)) {
    if (state.has(RegionState::kHasPins) && heap_.map.marks.test(object)) return object;
    return copy(object, state.generation());
  }
  if (state.has(RegionState::kCondemned) && heap_.map.marks.claim(object, isShared_)) {
    const Type& type = *typeSlot(object);
    const std::size_t size = sizeOf(object, type);
    if (offset < smallSize_) regionBytes_[offset >> kRegionShift].marked += size;
    scan(object, type, size, state.generation());
  }
  return object;
}

Ref TraceWorker::keep(Ref object) {
  return offsetOf(object) < size_ ? reach(object) : object;
}

void TraceWorker::scanCards(std::size_t region) {
  const unsigned generation = states_[region].generation();
  const std::size_t slotsBefore = work_.slots.size();
  std::size_t slotCount = 0;
  // Runs come in order, and remembering the last object saves searching back through a long array.
  Ref last = nullptr;
  std::size_t lastSize = 0;
  heap_.arena.takeDirtyCards(region, [&](std::byte* low, std::byte* high) {
    const auto scanPart = [&](Ref object) {
      const Type& type = *typeSlot(object);
      last = object;
      lastSize = sizeOf(object, type);
      if (type.has(Type::kIsCollectible) && object >= low) visitLoader(object, generation);
      forEachSlotIn(
          object, type, lastSize, low, high, [&](Ref * slot) __attribute__((always_inline)) {
            slotCount += heap_.map.stateOf(loadShared(*slot)).generation() < generation ? 1 : 0;
            visit(slot, generation);
          });
    };
    if (last != nullptr && low < last + lastSize) {
      scanPart(last);
      heap_.map.marks.forEach(last + lastSize, high, scanPart);
    } else {
      heap_.map.forEachOverlapping(heap_.map.marks, low, high, scanPart);
    }
  });
  cardReferencesToGen1_ += slotCount - std::min(slotCount, work_.slots.size() - slotsBefore);
}

/// Refills the slots from a loader or a big object. Returns false if there is neither.
bool TraceWorker::takeOtherWork() {
  if (!loaders_.empty()) {
    Ref loader = loaders_.back();
    loaders_.pop_back();
    keep(loader);
    return true;
  }
  if (work_.slices.empty()) return false;
  const Slice step = Slice::takeStep(work_.slices);
  const unsigned generation = heap_.map.stateOf(step.object).generation();
  forEachSlotIn(
      step.object, *typeSlot(step.object), sizeOf(step.object), step.low,
      step.high, [&](Ref * slot) __attribute__((always_inline)) { visit(slot, generation); });
  return true;
}

bool TraceWorker::drain(std::size_t budget) {
  std::array<std::pair<Ref*, Ref>, kPrefetchDepth> queue{};
  std::size_t added = 0;
  std::size_t taken = 0;
  std::vector<Ref*>& slots = work_.slots;
  for (;;) {
    for (; added - taken < kPrefetchDepth && !slots.empty() && added < budget; slots.pop_back()) {
      Ref* slot = slots.back();
      Ref object = loadShared(*slot);
      __builtin_prefetch(object, 1);
      __builtin_prefetch(object + kSecondLine);
      queue[added++ % kPrefetchDepth] = {slot, object};
    }
    if (added == taken) {
      if (added >= budget) return false;
      if (!takeOtherWork()) return true;
      continue;
    }
    const auto [slot, object] = queue[taken++ % kPrefetchDepth];
    Ref moved = reach(object);
    if (moved != object) storeShared(*slot, moved);

    if (taken % kStepsBetweenOffers == 0 && isShared_ && pool_.isHungry()) {
      if (Work surplus; work_.split(surplus)) pool_.offer(std::move(surplus));
    }
  }
}

}  // namespace gcdump::engines
