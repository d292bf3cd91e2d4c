// The runtime's view of the generational collector.
#pragma once

#include "gc/engines/common/engine.hpp"
#include "gc/engines/generational/coordinator.hpp"

namespace gcdump::engines {

/// A collection cannot be abandoned halfway, so running out of native memory in one ends the process.
class GenerationalEngine final : public Engine {
 public:
  GenerationalEngine(gcapi::ExecutionEngine& runtime, const Settings& settings);

  Heap& heap() { return heap_; }

  gcapi::Status initialize() override;
  Object* allocate(AllocationContext* context, std::size_t size, std::uint32_t flags) noexcept override;
  void retireContext(AllocationContext* context, void*, void*) override { closeSlice(*context, freeType()); }
  gcapi::Status collect(int generation, bool isMemoryLow, int mode) noexcept override;

  bool isPromoted(Object* object) override { return coordinator_.isLive(toRef(object)); }
  unsigned condemnedGeneration() override { return coordinator_.condemnedGeneration(); }
  Object* containingObject(void* interior, bool onlyCondemned) override;

  bool registerForFinalization(int, Object* object) override;
  std::size_t readyFinalizerCount() override { return heap_.finalization.readyCount(); }
  Object* nextToFinalize() override { return toObject(heap_.finalization.takeReady()); }
  gcapi::FinalizerWork* takeFinalizerWork() override { return coordinator_.noGcRegion.takeWork(); }

  void waitForBackgroundCollection() override { coordinator_.waitForBackground(-1); }
  gcapi::Status waitForBackgroundCollectionUpTo(int milliseconds) override;
  bool isBackgroundCollectionRunning() override { return coordinator_.isBackgroundRunning(); }
  bool areBackgroundCollectionsEnabled() override { return coordinator_.isBackgroundEnabled(); }
  void allowBackgroundCollections() override { coordinator_.isBackgroundForbidden = false; }
  void forbidBackgroundCollections() override { coordinator_.isBackgroundForbidden = true; }

  gcapi::LatencyMode latencyMode() override;
  int setLatencyMode(gcapi::LatencyMode mode) override;
  int lohCompactionMode() override {
    return coordinator_.compactsLargeOnce ? kCompactOnce : kDefaultCompaction;
  }
  void setLohCompactionMode(int mode) override { coordinator_.compactsLargeOnce = mode == kCompactOnce; }
  bool registerFullCollectionNotice(std::uint32_t gen2Percent, std::uint32_t lohPercent) override;
  bool cancelFullCollectionNotice() override { return registerFullCollectionNotice(0, 0); }
  int waitForFullCollectionApproach(int milliseconds) override;
  int waitForFullCollectionEnd(int milliseconds) override;
  int startNoGcRegion(std::uint64_t bytes, bool isLohSizeKnown, std::uint64_t lohBytes,
                      bool forbidFullCollection) noexcept override;
  int endNoGcRegion() override { return static_cast<int>(coordinator_.noGcRegion.end()); }
  int setNoGcRegionCallback(gcapi::NoGcRegionCallback* callback, std::uint64_t threshold) override {
    return static_cast<int>(coordinator_.noGcRegion.setCallback(callback, threshold));
  }

  std::size_t bytesInUse() override { return heap_.figures().total().objectBytes(); }
  std::uint64_t allocatedBytes() override { return heap_.nursery.totalBytes() + largeTotal(); }
  int collectionCount(int generation, int onlyBackgroundOrForeground) override;
  unsigned collectionIndex() override { return coordinator_.journal.index(); }
  std::int64_t totalPauseTicks() override;
  std::size_t lastCollectionStart(int generation) override;
  std::size_t lastCollectionDuration(int generation) override;
  std::uint64_t generationBudget(int generation) override { return coordinator_.policy.budget(generation); }
  void controlEvents(int keywords, int level) override;

  void walkSurvivors(void* report, gcapi::SurvivorVisitor visit, void* state, gcapi::SurvivorWalk walk,
                     int) override;
  void walkReadyFinalizers(void*, gcapi::FinalizableVisitor visit) override;
  void scanReadyFinalizers(gcapi::RootVisitor visit, gcapi::ScanContext* scan) override;
  void scanRegistered(gcapi::RootVisitor visit, gcapi::ScanContext* scan) override;

 private:
  static constexpr int kDefaultCompaction = 1;
  static constexpr int kCompactOnce = 2;

  void forEachSpan(const std::function<void(const Span&)>& visit) override;
  void makeWalkable() override { heap_.makeWalkable(); }
  CollectionRecord lastCollection(gcapi::CollectionKind kind) override {
    return coordinator_.journal.last(kind);
  }
  bool applyLimits(const MemoryLimits& limits) override;

  std::uint64_t largeTotal() const { return heap_.large.totalBytes() + heap_.pinned.totalBytes(); }
  Ref allocateSmall(AllocationContext& context, std::size_t size);
  Ref allocateLarge(AllocationContext& context, std::size_t size, std::uint32_t flags);
  template <class Attempt>
  Ref insist(Attempt&& attempt);

  Heap heap_;
  Coordinator coordinator_;
  std::atomic<std::size_t> largeBytesSinceStress_ = 0;
};

}  // namespace gcdump::engines
