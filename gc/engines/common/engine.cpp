#include "gc/engines/common/engine.hpp"

namespace gcdump::engines {
namespace {

constexpr unsigned kHighLoadPercent = 90;

/// Room for the heap to grow beyond memory, as a pinned object can hold on to a region's addresses.
std::size_t laneSizeFor(const MemoryLimits& limits) {
  return std::max(2 * std::max(limits.physical, limits.available()), kGiB);
}

FrozenSegments::Segment& segmentOf(gcapi::FrozenSegment* segment) {
  return *reinterpret_cast<FrozenSegments::Segment*>(segment);
}

}  // namespace

Engine::Engine(gcapi::ExecutionEngine& runtime, const Settings& settings)
    : runtime_(runtime), settings_(settings), arena_(laneSizeFor(settings.memory)) {}

void Engine::resetCollectionEnd() {
  const std::lock_guard lock(endMutex_);
  hasEnded_ = false;
}

void Engine::signalCollectionEnd() {
  {
    const std::lock_guard lock(endMutex_);
    hasEnded_ = true;
  }
  ended_.notify_all();
}

std::uint32_t Engine::waitForCollection(bool) {
  if (isCollecting_) {
    std::unique_lock lock(endMutex_);
    ended_.wait(lock, [&] { return hasEnded_; });
  }
  return 0;
}

gcapi::FrozenSegment* Engine::registerFrozenSegment(gcapi::FrozenSegmentInfo* info) {
  return reinterpret_cast<gcapi::FrozenSegment*>(
      frozen_.add(info->base + info->firstObject, info->base + info->allocated));
}

void Engine::updateFrozenSegment(gcapi::FrozenSegment* segment, std::byte* allocated, std::byte*) {
  segmentOf(segment).end = allocated;
}

void Engine::unregisterFrozenSegment(gcapi::FrozenSegment* segment) {
  FrozenSegments::remove(segmentOf(segment));
}

unsigned Engine::generationOf(Object* object) {
  if (!arena_.contains(object)) return INT32_MAX;
  return arena_.isSmall(object) ? arena_.generationAt(object) : kOldest;
}

bool Engine::isHeapPointer(void* address, bool onlySmallHeap) {
  return onlySmallHeap ? arena_.isSmall(address) : arena_.contains(address);
}

std::size_t Engine::nowMilliseconds() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now().time_since_epoch()).count();
}

void Engine::getMemoryInfo(std::uint64_t* highLoadBytes, std::uint64_t* availableBytes,
                           std::uint64_t* loadBytes, std::uint64_t* heapBytes, std::uint64_t* fragmentedBytes,
                           std::uint64_t* committedBytes, std::uint64_t* promotedBytes,
                           std::uint64_t* pinnedCount, std::uint64_t* readyFinalizers, std::uint64_t* index,
                           std::uint32_t* generation, std::uint32_t* pauseHundredthsOfPercent,
                           bool* isCompacting, bool* isConcurrent, std::uint64_t* fourSizesPerGeneration,
                           std::uint64_t* twoPauses, gcapi::CollectionKind kind) {
  const CollectionRecord record = lastCollection(kind);
  *highLoadBytes = settings_.memory.physical / 100 * kHighLoadPercent;
  *availableBytes = settings_.memory.available();
  *loadBytes = record.memoryInUse;
  *heapBytes = record.after.total().bytes;
  *fragmentedBytes = record.after.total().freeBytes;
  *committedBytes = record.committedBytes;
  *promotedBytes = record.promotedBytes;
  *pinnedCount = record.pinnedCount;
  *readyFinalizers = record.readyFinalizers;
  *index = record.index;
  *generation = record.generation;
  *pauseHundredthsOfPercent = static_cast<std::uint32_t>(record.pausedShare * 100 * 100);
  *isCompacting = record.isCompacting;
  *isConcurrent = record.isConcurrent;
  for (std::size_t part = 0; part < record.after.size(); ++part) {
    for (const Occupancy& occupancy : {record.before[part], record.after[part]}) {
      *fourSizesPerGeneration++ = occupancy.bytes;
      *fourSizesPerGeneration++ = occupancy.freeBytes;
    }
  }
  for (const auto pause : record.pauses) *twoPauses++ = std::chrono::duration_cast<Ticks>(pause).count();
}

std::uint32_t Engine::memoryLoadPercent() {
  return lastCollection(gcapi::CollectionKind::Any).memoryInUse * 100 / settings_.memory.physical;
}

std::size_t Engine::lastGenerationSize(int generation) {
  const HeapFigures figures = lastCollection(gcapi::CollectionKind::Any).after;
  return static_cast<std::size_t>(generation) < figures.size() ? figures[generation].bytes : 0;
}

int Engine::lastPercentTimeInCollection() {
  return static_cast<int>(lastCollection(gcapi::CollectionKind::Any).pausedShare * 100);
}

int Engine::refreshMemoryLimit() {
  enum { kRefreshed, kTooLow };
  const MemoryLimits limits = MemoryLimits::read(runtime_);
  if (!applyLimits(limits)) return kTooLow;
  settings_.memory = limits;
  return kRefreshed;
}

void Engine::getSettings(gcapi::CollectorSettings* settings) {
  *settings = {.heapHardLimit = settings_.memory.hasHardLimit() ? settings_.memory.hardLimit : 0,
               .lohThreshold = settings_.lohThreshold,
               .configuredMinGen0Budget = settings_.gen0Budget,
               .isConcurrent = areBackgroundCollectionsEnabled(),
               .usesFrozenSegments = true,
               .isHardLimitConfigured = settings_.memory.isConfigured,
               .isUnaffinitized = true};
}

void Engine::visitConfiguration(void* state, gcapi::ConfigurationVisitor visit) {
  const auto flag = [&](const char* name, const char* key, bool value) {
    visit(state, name, key, gcapi::ConfigurationType::Boolean, value ? 1 : 0);
  };
  const auto number = [&](const char* name, const char* key, std::size_t value) {
    visit(state, name, key, gcapi::ConfigurationType::Integer, static_cast<std::int64_t>(value));
  };
  const MemoryLimits& memory = settings_.memory;
  flag("ServerGC", "System.GC.Server", settings_.isServer);
  flag("ConcurrentGC", "System.GC.Concurrent", areBackgroundCollectionsEnabled());
  flag("RetainVM", "System.GC.RetainVM", settings_.retainsMemory);
  number("HeapCount", "System.GC.HeapCount", settings_.workerCount);
  number("LOHThreshold", "System.GC.LOHThreshold", settings_.lohThreshold);
  number("Gen0Size", "System.GC.Gen0Size", settings_.gen0Budget);
  number("GCHeapHardLimit", "System.GC.HeapHardLimit", memory.hasHardLimit() ? memory.hardLimit : 0);
}

}  // namespace gcdump::engines
