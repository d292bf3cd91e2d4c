#include "gc/engines/generational/coordinator.hpp"

#include <cstdlib>
#include <numeric>

#include "gc/engines/phases/heap_verifier.hpp"
#include "gc/system/host.hpp"

namespace gcdump::engines {

using Release = CollectionRequest::Release;

/// The right to collect.
class Coordinator::Turn {
 public:
  explicit Turn(Coordinator& owner) : owner_(owner), preemptive_(owner.heap_.runtime) {
    ++owner.waitingCount_;
    lock_ = std::unique_lock(owner.mutex_);
    --owner.waitingCount_;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const bool isMarkerWaiting = owner_.isBackgroundRunning_;
    lock_.unlock();
    if (isMarkerWaiting) owner_.changed_.notify_all();
  }

  /// Others may take turns meanwhile.
  bool waitForBackground(int milliseconds = -1) {
    if (!owner_.isBackgroundRunning_) return true;
    owner_.changed_.notify_all();
    return waitUpTo(owner_.changed_, lock_, milliseconds, [&] { return !owner_.isBackgroundRunning_; });
  }

 private:
  Coordinator& owner_;
  PreemptiveScope preemptive_;
  std::unique_lock<std::mutex> lock_;
};

Coordinator::Coordinator(Heap& heap, const Settings& settings)
    : policy(heap, settings),
      journal(heap),
      noGcRegion(heap.runtime),
      latencyMode(settings.isConcurrent ? gcapi::LatencyMode::Interactive : gcapi::LatencyMode::Batch),
      heap_(heap),
      settings_(settings),
      gang_(settings.workerCount),
      tracer_(heap, gang_),
      marker_(heap),
      canRunInBackground_(settings.isConcurrent && settings.stressInterval == 0 && enableProcessBarrier()) {}

Coordinator::~Coordinator() {
  if (!backgroundThread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    isStopping_ = true;
  }
  changed_.notify_all();
  backgroundThread_.join();
}

void Coordinator::collect(const CollectionRequest& request) {
  constexpr double kNearlySpent = 0.7;
  Turn turn(*this);
  if (request.isOptional && policy.spent(request.generation) < kNearlySpent) return;
  serve(turn, request);
}

void Coordinator::collectForSmallObjects(std::uint64_t seen) {
  Turn turn(*this);
  if (journal.index() != seen || noGcRegion.holdsCollections()) return;
  if (settings_.stressInterval != 0) return serve(turn, {.generation = kOldest, .reason = Reason::Stress});
  unsigned generation = policy.dueGeneration();
  const bool avoidsGen2 = latencyMode == gcapi::LatencyMode::LowLatency && !policy.isMemoryTight();
  if (generation == kOldest && (isBackgroundRunning_ || avoidsGen2))
    generation = policy.spent(1) >= 1 ? 1 : 0;
  serve(turn, {.generation = generation, .reason = Reason::SmallAllocation, .mayRunInBackground = true});
}

void Coordinator::collectForLargeObject(std::uint64_t seen, std::size_t size) {
  Turn turn(*this);
  if (isBackgroundRunning_) {
    // The program must not outrun the marker without bound.
    if (policy.wouldOverspend(size, 2)) turn.waitForBackground();
    return;
  }
  if (journal.index() != seen || noGcRegion.holdsCollections()) return;
  if (latencyMode == gcapi::LatencyMode::LowLatency && !policy.isMemoryTight()) return;
  serve(turn, {.generation = kOldest, .reason = Reason::LargeAllocation, .mayRunInBackground = true});
}

void Coordinator::releaseFreeMemory() {
  const Turn turn(*this);
  releaseMemory(Release::All, {});
}

NoGcRegion::Start Coordinator::startNoGcRegion(Allowance allowance, std::size_t totalBytes,
                                               bool forbidsFullCollection) {
  Turn turn(*this);
  turn.waitForBackground();
  if (noGcRegion.isStarted()) return NoGcRegion::Start::AlreadyStarted;
  if (totalBytes > std::min(heap_.ledger.limit(), settings_.memory.physical))
    return NoGcRegion::Start::TooLarge;
  const auto hasRoom = [&] { return totalBytes + totalBytes / 10 <= heap_.regions.spareBytes(); };
  // This also takes back the threads' slices, so that all they allocate from now on is counted.
  serve(turn, {.generation = 0});
  if (!hasRoom() && !forbidsFullCollection) {
    serve(turn, {.generation = kOldest, .forcesCompaction = true, .release = Release::All});
  }
  return hasRoom() ? noGcRegion.start(allowance) : NoGcRegion::Start::NoMemory;
}

bool Coordinator::waitForBackground(int milliseconds) {
  return !isBackgroundRunning_ || Turn(*this).waitForBackground(milliseconds);
}

bool Coordinator::wouldRunInBackground(const CollectionRequest& request) const {
  if (!request.mayRunInBackground || request.generation != kOldest || !isBackgroundEnabled()) return false;
  if (latencyMode == gcapi::LatencyMode::SustainedLowLatency) return !policy.isMemoryTight();
  return latencyMode != gcapi::LatencyMode::Batch && policy.suitsBackground();
}

CollectionPlan Coordinator::planFor(const CollectionRequest& request) {
  CollectionPlan plan = policy.plan(request.generation);
  // Past survival says little about a collection that the program asks for.
  if (request.reason != Reason::SmallAllocation && request.reason != Reason::LargeAllocation) {
    plan.evacuates[0] = true;
  }
  if (request.generation != kOldest) return plan;
  plan.forcesCompaction |= request.forcesCompaction;
  plan.compactsLarge = compactsLargeOnce.exchange(false) || request.compactsLarge;
  plan.movesEverything = settings_.stressInterval != 0;
  return plan;
}

void Coordinator::serve(Turn& turn, CollectionRequest request) {
  if (request.generation == kOldest) {
    if (isBackgroundRunning_ && request.mayRunInBackground) return;
    turn.waitForBackground();
  }
  noGcRegion.breakByRequest();
  sampleMemory(request.generation == kOldest);
  const bool isBackground = wouldRunInBackground(request) && startBackgroundThread();
  if (isBackground) request.generation = 1;

  CollectionOutcome outcome;
  {
    Pause pause(heap_, journal);
    outcome = runBlocking(pause, planFor(request), request.reason);
    if (isBackground) beginBackground(pause, request.reason);
  }
  if (request.generation == kOldest) notices.noteEnd(FullCollectionNotices::Stage::Ended);
  notices.noteSpending(policy.spent(kOldest));
  releaseMemory(request.release, outcome.withSurvivors);
}

CollectionOutcome Coordinator::runBlocking(Pause& pause, const CollectionPlan& plan, Reason reason) {
  gcapi::ExecutionEngine& runtime = heap_.runtime;
  const auto generation = static_cast<int>(plan.generation);
  const std::size_t oldBytesBefore = oldBytes();
  verify("before", journal.index() + 1);
  condemned_ = plan.generation;
  CollectionRecord record = journal.open(plan.generation, reason, false);
  runtime.collectionStarted(generation, kOldest);
  runtime.beforeRootScan(generation, false, false);

  closure_ = &tracer_;
  CollectionOutcome outcome = Collection(heap_, tracer_, gang_, plan).run();
  closure_ = nullptr;
  if (isBackgroundRunning_) {
    for (const Region* region : outcome.withSurvivors) marker_.noteSurvivors(*region);
  }
  policy.noteCollection(outcome);
  if (plan.generation == kOldest) policy.noteFullCollection(oldBytesBefore);
  runtime.collectionDone(generation);
  verify("after", record.index);

  record.isCompacting = outcome.isCompacting;
  record.promotedBytes = std::accumulate(outcome.survivedBytes.begin(), outcome.survivedBytes.end(),
                                         plan.generation == kOldest ? heap_.largeBytes() : 0);
  record.pinnedCount = outcome.pinnedCount;
  record.memoryInUse = memoryInUse_;
  record.pauses[0] = pause.lap();
  journal.close(record, reason);
  return outcome;
}

void Coordinator::releaseMemory(Release release, const std::vector<Region*>& withSurvivors) {
  constexpr std::size_t kLittle = 4 * kMiB;
  const auto kept = [&](std::size_t usefulBytes) -> std::size_t {
    if (release == Release::All) return 0;
    if (settings_.retainsMemory) return kUnlimited;
    return release == Release::Most ? std::min(usefulBytes, kLittle) : usefulBytes;
  };
  if (release == Release::All) heap_.regions.shortenQuarantine(0);
  heap_.regions.trim(kept(policy.usefulFreeBytes()));
  heap_.regions.reserveWarm(release == Release::Surplus ? policy.expectedCopies() : 0);
  // The poison in freed large objects should stay for a while.
  const std::size_t usefulLarge = policy.budget(kOldest) * (settings_.stressInterval != 0 ? 8 : 1);
  heap_.large.trim(kept(usefulLarge + usefulLarge / 2));
  heap_.pinned.trim(kept(kLittle));

  // Pins keep a region from being emptied. When survivors cannot fill that much, its holes go back.
  const Occupancy gen2 = heap_.regions.occupancy(kOldest);
  if (gen2.freeBytes < kept(std::max(2 * kLittle, gen2.bytes / 4)) || settings_.stressInterval != 0) return;
  for (Region* region : withSurvivors) {
    if (region->generation == kOldest && region->hasPins && region->liveBytes < kRegionSize / 4) {
      heap_.regions.releaseHoles(*region);
    }
  }
}

void Coordinator::sampleMemory(bool isForced) {
  constexpr auto kInterval = std::chrono::milliseconds(100);
  const Clock::time_point now = Clock::now();
  if (now - memorySampledAt_ < (isForced ? kInterval / 10 : kInterval)) return;
  memorySampledAt_ = now;
  memoryInUse_ = memoryInUse(settings_.memory);
  policy.noteMemoryInUse(memoryInUse_);
}

void Coordinator::verify(const char* moment, std::uint64_t index) const {
  if (!settings_.verifiesHeap) return;
  const std::optional<std::string> fault = findHeapFault(heap_);
  if (!fault) return;
  warnHost(std::string("the heap is corrupt ") + moment + " collection " + std::to_string(index) + ": " +
           *fault);
  // The runtime's own way to fail waits for the collection to end.
  std::abort();
}

std::size_t Coordinator::oldBytes() const {
  return heap_.regions.occupancy(kOldest).objectBytes() + heap_.largeBytes();
}

}  // namespace gcdump::engines
