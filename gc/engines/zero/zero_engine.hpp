// The engine that only allocates.
#pragma once

#include "gc/engines/common/allocation_context.hpp"
#include "gc/engines/common/commit_ledger.hpp"
#include "gc/engines/common/engine.hpp"
#include "gc/engines/common/no_gc_region.hpp"

namespace gcdump::engines {

/// Each lane of the arena fills from its start, and threads take the small lane in slices. Allocation fails
/// at the hard limit, or else at three quarters of the memory that was free at the start.
class ZeroEngine final : public Engine {
 public:
  ZeroEngine(gcapi::ExecutionEngine& runtime, const Settings& settings);

  gcapi::Status initialize() override;
  Object* allocate(AllocationContext* context, std::size_t size, std::uint32_t flags) override;
  void retireContext(AllocationContext* context, void*, void*) override { closeSlice(*context, freeType()); }
  std::uint64_t allocatedBytes() override { return allocated_; }
  std::size_t bytesInUse() override { return allocated_; }
  std::uint64_t generationBudget(int) override { return ledger_.limit(); }
  Object* containingObject(void* interior, bool onlyCondemned) override;
  bool registerForFinalization(int, Object* object) override;
  void scanRegistered(gcapi::RootVisitor visit, gcapi::ScanContext* scan) override;

  gcapi::LatencyMode latencyMode() override;
  int setLatencyMode(gcapi::LatencyMode mode) override;
  int lohCompactionMode() override { return lohCompactionMode_; }
  void setLohCompactionMode(int mode) override { lohCompactionMode_ = mode; }
  int startNoGcRegion(std::uint64_t bytes, bool isLohSizeKnown, std::uint64_t lohBytes, bool) override;
  int endNoGcRegion() override { return static_cast<int>(noGcRegion_.end()); }
  int setNoGcRegionCallback(gcapi::NoGcRegionCallback* callback, std::uint64_t threshold) override {
    return static_cast<int>(noGcRegion_.setCallback(callback, threshold));
  }
  gcapi::FinalizerWork* takeFinalizerWork() override { return noGcRegion_.takeWork(); }

  // There are no collections, so nothing dies.
  gcapi::Status collect(int, bool, int) override { return gcapi::kOk; }
  int collectionCount(int, int) override { return 0; }
  unsigned collectionIndex() override { return 0; }
  unsigned condemnedGeneration() override { return 0; }
  bool isPromoted(Object*) override { return true; }
  std::int64_t totalPauseTicks() override { return 0; }
  std::size_t lastCollectionStart(int) override { return 0; }
  std::size_t lastCollectionDuration(int) override { return 0; }
  std::size_t readyFinalizerCount() override { return 0; }
  Object* nextToFinalize() override { return nullptr; }
  void walkReadyFinalizers(void*, gcapi::FinalizableVisitor) override {}
  void scanReadyFinalizers(gcapi::RootVisitor, gcapi::ScanContext*) override {}
  void walkSurvivors(void*, gcapi::SurvivorVisitor, void*, gcapi::SurvivorWalk, int) override {}
  void controlEvents(int, int) override {}
  void waitForBackgroundCollection() override {}
  gcapi::Status waitForBackgroundCollectionUpTo(int) override { return gcapi::kOk; }
  bool isBackgroundCollectionRunning() override { return false; }
  bool areBackgroundCollectionsEnabled() override { return false; }
  void allowBackgroundCollections() override {}
  void forbidBackgroundCollections() override {}
  bool registerFullCollectionNotice(std::uint32_t, std::uint32_t) override { return true; }
  bool cancelFullCollectionNotice() override { return true; }
  int waitForFullCollectionApproach(int) override { return kNotApplicable; }
  int waitForFullCollectionEnd(int) override { return kNotApplicable; }

 private:
  static constexpr int kNotApplicable = 4;

  struct LaneState {
    Ref top = nullptr;
    std::size_t openedBytes = 0;
  };

  void forEachSpan(const std::function<void(const Span&)>& visit) override;
  void makeWalkable() override;
  CollectionRecord lastCollection(gcapi::CollectionKind) override;
  bool applyLimits(const MemoryLimits& limits) override;

  Ref take(Lane lane, std::size_t size);
  Ref allocateSmall(AllocationContext& context, std::size_t size);
  bool remember(Ref finalizable);

  CommitLedger ledger_;
  NoGcRegion noGcRegion_;
  std::mutex mutex_;
  std::array<LaneState, kLaneCount> lanes_;
  std::vector<Ref> finalizables_;
  std::atomic<std::uint64_t> allocated_ = 0;
  std::atomic<gcapi::LatencyMode> latencyMode_;
  std::atomic<int> lohCompactionMode_ = 1;
};

}  // namespace gcdump::engines
