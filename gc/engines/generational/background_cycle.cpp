// A background collection: a pause that takes the roots, marking beside the program, and a pause that ends
// it.
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dumpfmt/base/error.hpp"
#include "gc/engines/generational/coordinator.hpp"
#include "gc/system/host.hpp"

namespace gcdump::engines {
namespace {

bool memoryBarrier(int command) {
  return syscall(SYS_membarrier, command, 0, 0) == 0;
}

}  // namespace

bool Coordinator::enableProcessBarrier() {
  return memoryBarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

bool Coordinator::startBackgroundThread() try {
  if (backgroundThread_.joinable()) return true;
  backgroundThread_ = startQuietThread("gcdump-marker", [this] { runBackgroundThread(); });
  return true;
} catch (const Error&) {
  return false;
}

/// Follows a gen1 collection in the same pause.
void Coordinator::beginBackground(Pause& pause, Reason reason) {
  condemned_ = kOldest;
  backgroundReason_ = reason;
  backgroundRecord_ = journal.open(kOldest, reason, true);
  heap_.runtime.collectionStarted(kOldest, kOldest);
  heap_.runtime.beforeRootScan(kOldest, true, true);
  marker_.begin();
  Reachability(heap_, marker_, kOldest).keepRoots();
  isBackgroundRunning_ = true;
  backgroundRecord_.pauses[0] = pause.lap();
}

void Coordinator::runBackgroundThread() noexcept {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return isBackgroundRunning_ || isStopping_; });
    if (!isBackgroundRunning_) return;
    markBesideProgram(lock);
    finishBackground();
    changed_.notify_all();
    notices.noteEnd(FullCollectionNotices::Stage::EndedInBackground);
    marker_.discardOldMarks();
    releaseMemory(backgroundReason_ == Reason::RequestedInBackground ? CollectionRequest::Release::Most
                                                                     : CollectionRequest::Release::Surplus,
                  {});
  }
}

void Coordinator::markBesideProgram(std::unique_lock<std::mutex>& lock) {
  constexpr int kMostRounds = 5;
  constexpr std::size_t kFewPages = 128;
  for (int round = 0; round < kMostRounds; ++round) {
    const std::size_t pages = marker_.queueWrittenPages();
    // A thread that found a page marked already has left no new mark, and its store must be seen.
    memoryBarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
    while (!marker_.mark(waitingCount_)) changed_.wait(lock, [&] { return waitingCount_ == 0; });
    if (round > 0 && pages < kFewPages) return;
  }
}

void Coordinator::finishBackground() {
  sampleMemory(true);
  Pause pause(heap_, journal);
  // With gen0 empty, gen1 is the only young root, and no dead object is left of a type that now unloads.
  runBlocking(pause, policy.plan(0), backgroundReason_);

  const std::size_t oldBytesBefore = oldBytes();
  condemned_ = kOldest;
  closure_ = &marker_;
  heap_.runtime.beforeRootScan(kOldest, true, false);
  Reachability reachability(heap_, marker_, kOldest);
  marker_.queueWrittenPages();
  reachability.keepRoots();
  reachability.resolve();
  closure_ = nullptr;
  marker_.sweep();

  SurvivorReport report{false, [&](SurvivorRanges& ranges) { ranges.addAllUnmoved(heap_); }};
  heap_.runtime.reportBackgroundSurvivors(&report);
  policy.noteFullCollection(oldBytesBefore);
  heap_.runtime.collectionDone(kOldest);
  verify("after", backgroundRecord_.index);

  backgroundRecord_.promotedBytes = oldBytes();
  backgroundRecord_.pinnedCount = reachability.pinned().size();
  backgroundRecord_.memoryInUse = memoryInUse_;
  backgroundRecord_.pauses[1] = pause.lap();
  journal.close(backgroundRecord_, backgroundReason_);
  isBackgroundRunning_ = false;
}

}  // namespace gcdump::engines
