#include "gc/engines/generational/generational_engine.hpp"

namespace gcdump::engines {
namespace {

std::size_t toMilliseconds(Clock::duration time) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(time).count();
}

unsigned validGeneration(int generation) {
  return std::min(static_cast<unsigned>(generation), kOldest);
}

}  // namespace

GenerationalEngine::GenerationalEngine(gcapi::ExecutionEngine& runtime, const Settings& settings)
    : Engine(runtime, settings),
      heap_(runtime, this->settings(), arena(), handles(), frozen()),
      coordinator_(heap_, this->settings()) {}

gcapi::Status GenerationalEngine::initialize() {
  arena().installBarrier(runtime(), arena().startOf(Lane::Small), arena().startOf(Lane::Large));
  return gcapi::kOk;
}

gcapi::Status GenerationalEngine::collect(int generation, bool isMemoryLow, int mode) noexcept {
  using Release = CollectionRequest::Release;
  const bool isAggressive = isMemoryLow || (mode & gcapi::kAggressive) != 0;
  CollectionRequest request{.generation = validGeneration(generation),
                            .isOptional = (mode & gcapi::kOptimized) != 0,
                            .forcesCompaction = isAggressive || (mode & gcapi::kCompacting) != 0,
                            .compactsLarge = isAggressive};
  request.mayRunInBackground = (mode & gcapi::kNonBlocking) != 0 && !request.forcesCompaction;
  request.reason = request.mayRunInBackground ? Reason::RequestedInBackground : Reason::Requested;
  if (request.generation == kOldest) request.release = isAggressive ? Release::All : Release::Most;
  coordinator_.collect(request);
  return gcapi::kOk;
}

gcapi::Object* GenerationalEngine::containingObject(void* interior, bool onlyCondemned) {
  if (onlyCondemned && heap_.generationOf(interior) > condemnedGeneration()) return nullptr;
  if (heap_.generationOf(interior) == 0) heap_.nursery.closeSlices(runtime());
  return toObject(heap_.objectAround(static_cast<std::byte*>(interior)));
}

bool GenerationalEngine::registerForFinalization(int, Object* object) {
  // A suppressed object is still in its queue.
  if (exchangeSuppressed(toRef(object), false)) return true;
  return heap_.finalization.add(toRef(object), heap_.generationOf(object));
}

gcapi::Status GenerationalEngine::waitForBackgroundCollectionUpTo(int milliseconds) {
  constexpr auto kTimedOut = static_cast<gcapi::Status>(0x8007'05B4);
  return coordinator_.waitForBackground(milliseconds) ? gcapi::kOk : kTimedOut;
}

gcapi::LatencyMode GenerationalEngine::latencyMode() {
  return coordinator_.noGcRegion.holdsCollections() ? gcapi::LatencyMode::NoGcRegion
                                                    : coordinator_.latencyMode.load();
}

int GenerationalEngine::setLatencyMode(gcapi::LatencyMode mode) {
  if (coordinator_.noGcRegion.holdsCollections()) return 1;
  // As documented for GCLatencyMode, these two are ignored where they do not apply.
  if (mode == gcapi::LatencyMode::LowLatency && settings().isServer) return 0;
  if (mode == gcapi::LatencyMode::SustainedLowLatency && !settings().isConcurrent) return 0;
  coordinator_.latencyMode = mode;
  return 0;
}

bool GenerationalEngine::registerFullCollectionNotice(std::uint32_t gen2Percent, std::uint32_t lohPercent) {
  coordinator_.notices.subscribe(std::max(gen2Percent, lohPercent));
  return true;
}

int GenerationalEngine::waitForFullCollectionApproach(int milliseconds) {
  const PreemptiveScope preemptive(runtime());
  return static_cast<int>(coordinator_.notices.waitForApproach(milliseconds));
}

int GenerationalEngine::waitForFullCollectionEnd(int milliseconds) {
  const PreemptiveScope preemptive(runtime());
  return static_cast<int>(coordinator_.notices.waitForEnd(milliseconds));
}

int GenerationalEngine::startNoGcRegion(std::uint64_t bytes, bool isLohSizeKnown, std::uint64_t lohBytes,
                                        bool forbidFullCollection) noexcept {
  const Allowance allowance = Allowance::of(bytes, isLohSizeKnown, lohBytes);
  return static_cast<int>(coordinator_.startNoGcRegion(allowance, bytes, forbidFullCollection));
}

int GenerationalEngine::collectionCount(int generation, int onlyBackgroundOrForeground) {
  const Journal& journal = coordinator_.journal;
  if (static_cast<unsigned>(generation) > kOldest) return 0;
  if (onlyBackgroundOrForeground == 0) return static_cast<int>(journal.count(generation));
  return generation == kOldest ? static_cast<int>(journal.backgroundCount()) : 0;
}

std::int64_t GenerationalEngine::totalPauseTicks() {
  return std::chrono::duration_cast<Ticks>(coordinator_.journal.paused()).count();
}

std::size_t GenerationalEngine::lastCollectionStart(int generation) {
  return toMilliseconds(coordinator_.journal.lastOf(validGeneration(generation)).start.time_since_epoch());
}

std::size_t GenerationalEngine::lastCollectionDuration(int generation) {
  const CollectionRecord& record = coordinator_.journal.lastOf(validGeneration(generation));
  return toMilliseconds(record.end - record.start);
}

void GenerationalEngine::controlEvents(int keywords, int level) {
  constexpr int kCollectionKeyword = 1;
  constexpr int kInformational = 4;
  coordinator_.journal.setEventsEnabled((keywords & kCollectionKeyword) != 0 && level >= kInformational);
}

void GenerationalEngine::walkSurvivors(void* report, gcapi::SurvivorVisitor visit, void* state,
                                       gcapi::SurvivorWalk walk, int) {
  const auto& survivors = *static_cast<const SurvivorReport*>(report);
  SurvivorRanges ranges(visit, state, survivors.isCompacting, walk == gcapi::SurvivorWalk::Background);
  survivors.list(ranges);
}

void GenerationalEngine::walkReadyFinalizers(void*, gcapi::FinalizableVisitor visit) {
  heap_.finalization.forEachReady([&](Ref object) {
    // The runtime asks in the middle of a trace, when the object may have been copied.
    Ref copy = copyOf(typeSlot(object));
    Ref current = copy != nullptr ? copy : object;
    visit(typeSlot(current)->has(Type::kHasCriticalFinalizer), toObject(current));
  });
}

void GenerationalEngine::scanReadyFinalizers(gcapi::RootVisitor visit, gcapi::ScanContext* scan) {
  heap_.finalization.forEachReady([&](Ref& object) { visit(reinterpret_cast<Object**>(&object), scan, 0); });
}

void GenerationalEngine::scanRegistered(gcapi::RootVisitor visit, gcapi::ScanContext* scan) {
  heap_.finalization.forEachRegistered(
      [&](Ref& object) { visit(reinterpret_cast<Object**>(&object), scan, 0); });
}

void GenerationalEngine::forEachSpan(const std::function<void(const Span&)>& visit) {
  for (int generation = 0; generation <= gcapi::kMaxGeneration; ++generation) {
    for (const Region* region : heap_.regions.regionsOf(generation)) {
      visit({generation, region->first, region->top, region->end()});
    }
  }
  const auto visitLarge = [&](int generation, const LargeSpace& space, Lane lane) {
    std::byte* end = arena().startOf(lane) + heap_.map.extent(lane);
    if (space.first() < end) visit({generation, space.first(), space.top(), end});
  };
  visitLarge(gcapi::kLargeGeneration, heap_.large, Lane::Large);
  visitLarge(gcapi::kPinnedGeneration, heap_.pinned, Lane::Pinned);
}

bool GenerationalEngine::applyLimits(const MemoryLimits& limits) {
  coordinator_.releaseFreeMemory();
  return heap_.ledger.setLimit(limits.hardLimit);
}

}  // namespace gcdump::engines
