// Runs collections: one at a time, on the thread that asks for them, and gen2's marking in the background.
#pragma once

#include <thread>

#include "gc/engines/common/no_gc_region.hpp"
#include "gc/engines/generational/full_collection_notices.hpp"
#include "gc/engines/generational/policy.hpp"
#include "gc/engines/generational/scopes.hpp"
#include "gc/engines/phases/background_marker.hpp"

namespace gcdump::engines {

struct CollectionRequest {
  /// How much free memory goes back to the system afterwards.
  enum class Release { Surplus, Most, All };

  unsigned generation = 0;
  Reason reason = Reason::Requested;
  bool mayRunInBackground = false;
  bool isOptional = false;  ///< Then it happens only if the generation is close to its budget.
  bool forcesCompaction = false;
  bool compactsLarge = false;
  Release release = Release::Surplus;
};

/// Any thread may call these, in cooperative or preemptive mode.
class Coordinator {
 public:
  Coordinator(Heap& heap, const Settings& settings);
  Coordinator(const Coordinator&) = delete;
  Coordinator& operator=(const Coordinator&) = delete;
  ~Coordinator();

  void collect(const CollectionRequest& request);
  /// These two do nothing if another thread has collected since the journal's index was `seen`.
  void collectForSmallObjects(std::uint64_t seen);
  void collectForLargeObject(std::uint64_t seen, std::size_t size);
  /// Gives all free memory back, which makes room under the hard limit for another kind of object.
  void releaseFreeMemory();

  NoGcRegion::Start startNoGcRegion(Allowance allowance, std::size_t totalBytes, bool forbidsFullCollection);

  bool isBackgroundRunning() const { return isBackgroundRunning_; }
  /// Returns false if the time ran out. A negative one never does.
  bool waitForBackground(int milliseconds);
  bool isBackgroundEnabled() const { return canRunInBackground_ && !isBackgroundForbidden; }

  /// During a collection, what it is collecting.
  unsigned condemnedGeneration() const { return condemned_; }
  bool isLive(Ref object) const { return closure_ == nullptr || closure_->isLive(object); }

  Policy policy;
  Journal journal;
  NoGcRegion noGcRegion;
  FullCollectionNotices notices;
  std::atomic<gcapi::LatencyMode> latencyMode;
  std::atomic<bool> compactsLargeOnce = false;
  std::atomic<bool> isBackgroundForbidden = false;

 private:
  class Turn;

  void serve(Turn& turn, CollectionRequest request);
  CollectionPlan planFor(const CollectionRequest& request);
  bool wouldRunInBackground(const CollectionRequest& request) const;
  CollectionOutcome runBlocking(Pause& pause, const CollectionPlan& plan, Reason reason);
  void releaseMemory(CollectionRequest::Release release, const std::vector<Region*>& withSurvivors);
  void sampleMemory(bool isForced);
  void verify(const char* moment, std::uint64_t index) const;
  std::size_t oldBytes() const;

  // In background_cycle.cpp.
  static bool enableProcessBarrier();
  bool startBackgroundThread();
  void beginBackground(Pause& pause, Reason reason);
  void runBackgroundThread() noexcept;
  void markBesideProgram(std::unique_lock<std::mutex>& lock);
  void finishBackground();

  Heap& heap_;
  const Settings& settings_;
  WorkerGang gang_;
  Tracer tracer_;
  BackgroundMarker marker_;
  unsigned condemned_ = 0;
  const Closure* closure_ = nullptr;
  std::size_t memoryInUse_ = 0;
  Clock::time_point memorySampledAt_;

  /// Held while collecting or marking. The marker lets go whenever a thread is waiting.
  std::mutex mutex_;
  std::atomic<unsigned> waitingCount_ = 0;
  std::condition_variable changed_;
  bool canRunInBackground_;
  std::atomic<bool> isBackgroundRunning_ = false;
  bool isStopping_ = false;
  CollectionRecord backgroundRecord_;
  Reason backgroundReason_ = Reason::Requested;
  std::thread backgroundThread_;
};

}  // namespace gcdump::engines
