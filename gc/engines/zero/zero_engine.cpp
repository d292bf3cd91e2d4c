#include "gc/engines/zero/zero_engine.hpp"

namespace gcdump::engines {
namespace {

constexpr std::size_t kFirstSlice = 8 * kKiB;
constexpr int kSliceDoublings = 4;
constexpr std::size_t kOpenedAtOnce = 32 * kMiB;

std::size_t limitOfZero(const MemoryLimits& limits) {
  return limits.hasHardLimit() ? limits.hardLimit : (limits.physical - memoryInUse(limits)) / 4 * 3;
}

int generationOfLane(Lane lane) {
  if (lane == Lane::Small) return 0;
  return lane == Lane::Large ? gcapi::kLargeGeneration : gcapi::kPinnedGeneration;
}

}  // namespace

ZeroEngine::ZeroEngine(gcapi::ExecutionEngine& runtime, const Settings& settings)
    : Engine(runtime, settings),
      ledger_(limitOfZero(settings.memory)),
      noGcRegion_(runtime),
      latencyMode_(settings.isConcurrent ? gcapi::LatencyMode::Interactive : gcapi::LatencyMode::Batch) {
  for (unsigned lane = 0; lane < kLaneCount; ++lane)
    lanes_[lane].top = arena().startOf(Lane{lane}) + kHeaderSize;
  arena().memory().preferHugePages(0, arena().laneSize());
}

gcapi::Status ZeroEngine::initialize() {
  arena().installBarrier(runtime(), arena().base(), arena().base());
  return gcapi::kOk;
}

Ref ZeroEngine::take(Lane lane, std::size_t size) {
  const std::lock_guard lock(mutex_);
  LaneState& state = lanes_[static_cast<unsigned>(lane)];
  const std::size_t end = state.top - arena().startOf(lane) + size;
  if (end > arena().laneSize()) return nullptr;
  if (end > state.openedBytes) {
    const std::size_t opened = std::min(alignUp(end, kOpenedAtOnce), arena().laneSize());
    if (!arena().memory().open(arena().offsetOf(arena().startOf(lane)), opened)) return nullptr;
    state.openedBytes = opened;
  }
  if (!ledger_.tryCharge(size)) return nullptr;
  return std::exchange(state.top, state.top + size);
}

Ref ZeroEngine::allocateSmall(AllocationContext& context, std::size_t size) {
  if (Ref object = bumpAllocate(context, size)) return object;
  const std::size_t slice =
      std::max(size + kMinObjectSize, kFirstSlice << std::clamp(context.refillCount, 0, kSliceDoublings));
  Ref first = take(Lane::Small, slice);
  if (first == nullptr) return nullptr;
  allocated_ += openSlice(context, first, first + slice, freeType());
  if (noGcRegion_.holdsCollections()) noGcRegion_.spend({.small = slice});
  return bumpAllocate(context, size);
}

gcapi::Object* ZeroEngine::allocate(AllocationContext* context, std::size_t size, std::uint32_t flags) {
  size = alignUp(size, kWord);
  Ref object = nullptr;
  if ((flags & (gcapi::kOnLargeHeap | gcapi::kOnPinnedHeap)) == 0) {
    object = allocateSmall(*context, size);
  } else {
    object = take((flags & gcapi::kOnPinnedHeap) != 0 ? Lane::Pinned : Lane::Large, size);
    if (object == nullptr) return nullptr;
    context->largeAndPinnedBytes += static_cast<std::int64_t>(size);
    allocated_ += size;
    if (noGcRegion_.holdsCollections()) noGcRegion_.spend({.large = size});
  }
  if (object != nullptr && (flags & gcapi::kFinalizable) != 0 && !remember(object)) {
    fillGap(object, object + size, freeType());
    return nullptr;
  }
  return toObject(object);
}

bool ZeroEngine::remember(Ref finalizable) try {
  const std::lock_guard lock(mutex_);
  finalizables_.push_back(finalizable);
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

bool ZeroEngine::registerForFinalization(int, Object* object) {
  // No finalizer ever runs, so the object is still in the list.
  exchangeSuppressed(toRef(object), false);
  return true;
}

void ZeroEngine::scanRegistered(gcapi::RootVisitor visit, gcapi::ScanContext* scan) {
  for (Ref& object : finalizables_) visit(reinterpret_cast<Object**>(&object), scan, 0);
}

gcapi::Object* ZeroEngine::containingObject(void* interior, bool onlyCondemned) {
  if (onlyCondemned || !arena().contains(interior)) return nullptr;
  makeWalkable();
  const Lane lane = arena().laneOf(interior);
  if (interior >= lanes_[static_cast<unsigned>(lane)].top) return nullptr;
  Ref object = arena().startOf(lane) + kHeaderSize;
  while (object + sizeOf(object) <= interior) object += sizeOf(object);
  return typeSlot(object) == freeType() ? nullptr : toObject(object);
}

gcapi::LatencyMode ZeroEngine::latencyMode() {
  return noGcRegion_.holdsCollections() ? gcapi::LatencyMode::NoGcRegion : latencyMode_.load();
}

int ZeroEngine::setLatencyMode(gcapi::LatencyMode mode) {
  if (noGcRegion_.holdsCollections()) return 1;
  latencyMode_ = mode;
  return 0;
}

int ZeroEngine::startNoGcRegion(std::uint64_t bytes, bool isLohSizeKnown, std::uint64_t lohBytes, bool) {
  if (bytes > ledger_.limit()) return static_cast<int>(NoGcRegion::Start::TooLarge);
  if (bytes > ledger_.headroom()) return static_cast<int>(NoGcRegion::Start::NoMemory);
  return static_cast<int>(noGcRegion_.start(Allowance::of(bytes, isLohSizeKnown, lohBytes)));
}

void ZeroEngine::forEachSpan(const std::function<void(const Span&)>& visit) {
  for (unsigned lane = 0; lane < kLaneCount; ++lane) {
    std::byte* start = arena().startOf(Lane{lane});
    if (lanes_[lane].openedBytes == 0) continue;
    visit({generationOfLane(Lane{lane}), start + kHeaderSize, lanes_[lane].top,
           start + lanes_[lane].openedBytes});
  }
}

void ZeroEngine::makeWalkable() {
  forEachContext(runtime(),
                 [&](AllocationContext& context) { allocated_ -= closeSlice(context, freeType()); });
}

/// The heap as it is now, in place of how a collection left it.
CollectionRecord ZeroEngine::lastCollection(gcapi::CollectionKind) {
  CollectionRecord record{.committedBytes = ledger_.committed()};
  forEachSpan([&](const Span& span) { record.after[span.generation].bytes = span.end - span.first; });
  return record;
}

bool ZeroEngine::applyLimits(const MemoryLimits& limits) {
  return ledger_.setLimit(limitOfZero(limits));
}

}  // namespace gcdump::engines
