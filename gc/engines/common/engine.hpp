// The part of the runtime's collector interface that is the same for both engines.
#pragma once

#include <condition_variable>
#include <functional>

#include "gc/engines/common/arena.hpp"
#include "gc/engines/common/frozen_segments.hpp"
#include "gc/engines/common/handle_manager.hpp"
#include "gc/engines/common/heap_figures.hpp"
#include "gc/engines/common/settings.hpp"

namespace gcdump::engines {

/// A run of objects in one generation, where large objects are 3 and pinned ones 4.
struct Span {
  int generation = 0;
  Ref first = nullptr;
  Ref end = nullptr;
  Ref reservedEnd = nullptr;
};

class Engine : public gcapi::Collector {
 public:
  using Object = gcapi::Object;

  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  HandleManager& handleManager() { return handleManager_; }
  /// Visits the objects that are registered for finalization and have not died.
  virtual void scanRegistered(gcapi::RootVisitor visit, gcapi::ScanContext* scan) = 0;

  // The runtime brackets every suspension with these, whoever asked for it.
  void setCollecting(bool isCollecting) override { isCollecting_ = isCollecting; }
  bool isCollecting(bool) override { return isCollecting_; }
  void resetCollectionEnd() override;
  void signalCollectionEnd() override;
  std::uint32_t waitForCollection(bool) override;

  gcapi::FrozenSegment* registerFrozenSegment(gcapi::FrozenSegmentInfo* info) override;
  void updateFrozenSegment(gcapi::FrozenSegment* segment, std::byte* allocated, std::byte*) override;
  void unregisterFrozenSegment(gcapi::FrozenSegment* segment) override;
  bool isFrozen(Object* object) override { return frozen_.find(object) != nullptr; }

  unsigned maxGeneration() override { return kOldest; }
  unsigned generationOf(Object* object) override;
  bool isEphemeral(Object* object) override { return generationOf(object) < kOldest; }
  bool isHeapPointer(void* address, bool onlySmallHeap) override;
  bool isLargeObject(Object* object) override { return sizeOf(toRef(object)) >= lohThreshold(); }
  std::size_t lohThreshold() override { return settings_.lohThreshold; }
  void suppressFinalization(Object* object) override { exchangeSuppressed(toRef(object), true); }
  std::size_t currentObjectBytes() override { return bytesInUse(); }
  std::size_t nowMilliseconds() override;
  /// One thread scans every stack.
  bool isContextOfHeap(gcapi::AllocationContext*, int) override { return true; }

  void getMemoryInfo(std::uint64_t* highLoadBytes, std::uint64_t* availableBytes, std::uint64_t* loadBytes,
                     std::uint64_t* heapBytes, std::uint64_t* fragmentedBytes, std::uint64_t* committedBytes,
                     std::uint64_t* promotedBytes, std::uint64_t* pinnedCount, std::uint64_t* readyFinalizers,
                     std::uint64_t* index, std::uint32_t* generation, std::uint32_t* pauseHundredthsOfPercent,
                     bool* isCompacting, bool* isConcurrent, std::uint64_t* fourSizesPerGeneration,
                     std::uint64_t* twoPauses, gcapi::CollectionKind kind) override;
  std::uint32_t memoryLoadPercent() override;
  std::size_t lastGenerationSize(int generation) override;
  int lastPercentTimeInCollection() override;
  int refreshMemoryLimit() override;
  void getSettings(gcapi::CollectorSettings* settings) override;
  void visitConfiguration(void* state, gcapi::ConfigurationVisitor visit) override;

  // For debuggers, profilers and the recorder, while the runtime is suspended. None takes a lock.
  void walkHeap(gcapi::ObjectVisitor visit, void* state, int generation, bool includeLarge) override;
  void walkSuspendedHeap(gcapi::ObjectVisitor visit, void* state, int generation, bool includeLarge) override;
  void walkTargets(Object* object, gcapi::ObjectVisitor visit, void* state) override;
  void walkReferences(Object* object, gcapi::ReferenceVisitor visit, void* state) override;
  void scanHandles(gcapi::HandleVisitor visit, int, gcapi::ScanContext* scan) override;
  void scanDependentHandles(gcapi::HandleVisitor visit, int, gcapi::ScanContext* scan) override;
  void describeRegions(gcapi::RegionVisitor visit, void* state) override;
  unsigned regionOf(Object* object, std::byte** start, std::byte** end, std::byte** reservedEnd) override;

  // What only the stock collector's segments, spin locks and debug builds have a use for.
  bool isValidSegmentSize(std::size_t) override { return true; }
  bool isValidGen0MaxSize(std::size_t) override { return true; }
  std::size_t validSegmentSize(bool) override { return kRegionSize; }
  void setReservedMemoryLimit(std::size_t) override {}
  bool areStructuresValid() override { return true; }
  void setSuspensionPending(bool) override {}
  void setSpinScale(float) override {}
  void shutDown() override {}
  void publish(Object*) override {}
  void validateMembers(Object*) override {}
  Object* nextObject(Object*) override { return nullptr; }
  void traceRegions() override {}
  bool stress(gcapi::AllocationContext*) override { return false; }
  void controlPrivateEvents(int, int) override {}
  void clearBridgeWeakReferences(std::size_t, void*) override {}

 protected:
  Engine(gcapi::ExecutionEngine& runtime, const Settings& settings);

  virtual void forEachSpan(const std::function<void(const Span&)>& visit) = 0;
  /// Fills every gap in the spans with free objects, and takes the threads' slices from them.
  virtual void makeWalkable() = 0;
  virtual CollectionRecord lastCollection(gcapi::CollectionKind kind) = 0;
  /// Returns false if more than that is in use already.
  virtual bool applyLimits(const MemoryLimits& limits) = 0;

  gcapi::ExecutionEngine& runtime() const { return runtime_; }
  const Settings& settings() const { return settings_; }
  Arena& arena() { return arena_; }
  HandleTable& handles() { return handles_; }
  const FrozenSegments& frozen() const { return frozen_; }
  const Type* freeType() const { return reinterpret_cast<const Type*>(runtime_.freeMethodTable()); }

 private:
  gcapi::ExecutionEngine& runtime_;
  Settings settings_;
  Arena arena_;
  HandleTable handles_;
  HandleManager handleManager_{handles_};
  FrozenSegments frozen_;

  std::atomic<bool> isCollecting_ = false;
  std::mutex endMutex_;
  std::condition_variable ended_;
  bool hasEnded_ = true;
};

}  // namespace gcdump::engines
