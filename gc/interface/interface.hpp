// The boundary between the runtime and a collector, as of GC interface 5.5 (.NET 10). The order of the
// virtual functions is the contract: the comments count their slots from 0.
#pragma once

#include "gc/interface/types.hpp"

namespace gcdump::gcapi {

/// The runtime's side: its IGCToCLR. Later slots exist, and nothing here calls them.
class ExecutionEngine {
 public:
  virtual void suspend(SuspendReason) = 0;
  virtual void restart(bool hasCollected) = 0;
  virtual void scanRoots(RootVisitor, int condemned, int maxGeneration, ScanContext*) = 0;
  virtual void collectionStarted(int condemned, int maxGeneration) = 0;
  virtual void beforeRootScan(int condemned, bool isBackground, bool isConcurrent) = 0;
  // 5
  virtual void afterRootScan(int condemned, int maxGeneration, ScanContext*) = 0;
  virtual void collectionDone(int condemned) = 0;
  virtual bool isRefCountedHandleStrong(Object*) = 0;
  virtual void scanSyncBlocks(WeakSlotVisitor, std::uintptr_t first, std::uintptr_t second) = 0;
  virtual void syncBlocksDemoted(int maxGeneration) = 0;
  // 10
  virtual void syncBlocksPromoted(int maxGeneration) = 0;
  virtual std::uint32_t syncBlockCount() = 0;
  virtual bool isCooperative() = 0;
  /// Returns whether the thread was cooperative.
  virtual bool enterPreemptiveMode() = 0;
  virtual void enterCooperativeMode() = 0;
  // 15
  virtual Thread* currentThread() = 0;
  virtual AllocationContext* currentAllocationContext() = 0;
  virtual void visitAllocationContexts(ContextVisitor, void* state) = 0;
  virtual Object* loaderAllocatorOf(Object*) = 0;
  virtual bool createThread(void (*run)(void*), void* argument, bool isSuspendable, const char* name) = 0;
  // 20
  virtual void reportCollectionStart(int generation, bool isInduced) = 0;
  virtual void reportGenerationBounds() = 0;
  virtual void reportCollectionEnd(std::size_t index, int generation, int reason, bool isConcurrent) = 0;
  virtual void reportReadyFinalizers(void* heap) = 0;
  /// Once per heap in a blocking collection, before objects move. `heap` is for Collector::walkSurvivors.
  virtual void reportSurvivors(void* heap, bool isCompacting) = 0;
  // 25
  virtual void reportLargeSurvivors(void* heap, int generation) = 0;
  virtual void reportBackgroundSurvivors(void* heap) = 0;
  virtual void updateWriteBarrier(BarrierParameters*) = 0;
  virtual void wakeFinalizer(bool hasWork) = 0;
  virtual void failFatally(unsigned exitCode) = 0;
  // 30
  virtual bool finalizeEagerly(Object*) = 0;
  virtual MethodTable* freeMethodTable() = 0;
  virtual bool booleanSetting(const char* privateKey, const char* publicKey, bool* value) = 0;
  virtual bool integerSetting(const char* privateKey, const char* publicKey, std::int64_t* value) = 0;
  virtual bool textSetting(const char* privateKey, const char* publicKey, const char** value) = 0;
  // 35
  virtual void freeTextSetting(const char* value) = 0;
  virtual bool isCollectingThread() = 0;
  virtual bool isThreadOfCollector() = 0;
  virtual void scanAsyncPinned(Object*, ScanContext*, RootVisitor) = 0;
  virtual void walkAsyncPinned(Object*, void* state, void (*visit)(Object*, Object*, void*)) = 0;
  // 40
  virtual EventSink* eventSink() = 0;
  virtual std::uint32_t sizedRefHandleCount() = 0;
  virtual bool wantsSurvivorAnalysis(int condemned) = 0;
  virtual void survivorAnalysisDone(std::size_t index, int condemned, std::uint64_t promotedBytes,
                                    void (*reportBounds)()) = 0;
  virtual void verifySyncTable() = 0;
  // 45
  virtual void updateEventStatus(int level, int keywords, int privateLevel, int privateKeywords) = 0;
  virtual void logStressMessage(unsigned level, unsigned facility, const void* message) = 0;
  virtual std::uint32_t processorCount() = 0;
  virtual void reportNewRegion(int generation, std::byte* start, std::byte* end, std::byte* reservedEnd) = 0;
  virtual void logErrorToHost(const char* message) = 0;

 protected:
  ~ExecutionEngine() = default;
};

/// The runtime's IGCHandleStore.
class HandleStore {
 public:
  virtual void uproot() = 0;
  virtual bool contains(Handle) = 0;
  virtual Handle create(Object*, HandleType) = 0;
  virtual Handle createOnHeap(Object*, HandleType, int heapNumber) = 0;
  virtual Handle createWithExtra(Object*, HandleType, void* extra) = 0;
  // 5
  virtual Handle createDependent(Object* key, Object* value) = 0;
  virtual ~HandleStore() = default;
};

/// The runtime's IGCHandleManager.
class HandleManager {
 public:
  virtual bool initialize() = 0;
  virtual void shutDown() = 0;
  virtual HandleStore* globalStore() = 0;
  virtual HandleStore* createStore() = 0;
  virtual void destroyStore(HandleStore*) = 0;
  // 5
  virtual Handle createGlobal(Object*, HandleType) = 0;
  virtual Handle duplicate(Handle) = 0;
  virtual void destroy(Handle, HandleType) = 0;
  virtual void destroyOfUnknownType(Handle) = 0;
  virtual void setExtra(Handle, HandleType, void* extra) = 0;
  // 10
  virtual void* extraOf(Handle) = 0;
  virtual void store(Handle, Object*) = 0;
  virtual bool storeIfNull(Handle, Object*) = 0;
  virtual void setDependent(Handle, Object* value) = 0;
  virtual Object* dependentOf(Handle) = 0;
  // 15
  virtual Object* compareExchange(Handle, Object* desired, Object* expected) = 0;
  virtual HandleType typeOf(Handle) = 0;
  virtual void scanRefCounted(WeakSlotVisitor, std::uintptr_t first, std::uintptr_t second) = 0;

 protected:
  ~HandleManager() = default;
};

/// The collector's side: the runtime's IGCHeap.
class Collector {
 public:
  virtual bool isValidSegmentSize(std::size_t) = 0;
  virtual bool isValidGen0MaxSize(std::size_t) = 0;
  virtual std::size_t validSegmentSize(bool isLarge) = 0;
  virtual void setReservedMemoryLimit(std::size_t) = 0;
  virtual void waitForBackgroundCollection() = 0;
  // 5
  virtual bool isBackgroundCollectionRunning() = 0;
  virtual void allowBackgroundCollections() = 0;
  virtual void forbidBackgroundCollections() = 0;
  virtual bool areBackgroundCollectionsEnabled() = 0;
  virtual Status waitForBackgroundCollectionUpTo(int milliseconds) = 0;
  // 10
  virtual std::size_t readyFinalizerCount() = 0;
  virtual Object* nextToFinalize() = 0;
  virtual void getMemoryInfo(std::uint64_t* highLoadBytes, std::uint64_t* availableBytes,
                             std::uint64_t* loadBytes, std::uint64_t* heapBytes,
                             std::uint64_t* fragmentedBytes, std::uint64_t* committedBytes,
                             std::uint64_t* promotedBytes, std::uint64_t* pinnedCount,
                             std::uint64_t* readyFinalizers, std::uint64_t* index, std::uint32_t* generation,
                             std::uint32_t* pauseHundredthsOfPercent, bool* isCompacting, bool* isConcurrent,
                             std::uint64_t* fourSizesPerGeneration, std::uint64_t* twoPauses,
                             CollectionKind) = 0;
  virtual std::uint32_t memoryLoadPercent() = 0;
  virtual LatencyMode latencyMode() = 0;
  // 15
  virtual int setLatencyMode(LatencyMode) = 0;
  virtual int lohCompactionMode() = 0;
  virtual void setLohCompactionMode(int) = 0;
  virtual bool registerFullCollectionNotice(std::uint32_t gen2Percent, std::uint32_t lohPercent) = 0;
  virtual bool cancelFullCollectionNotice() = 0;
  // 20
  virtual int waitForFullCollectionApproach(int milliseconds) = 0;
  virtual int waitForFullCollectionEnd(int milliseconds) = 0;
  /// kMaxGeneration for large and pinned objects, and INT32_MAX for frozen ones.
  virtual unsigned generationOf(Object*) = 0;
  virtual int collectionCount(int generation, int onlyBackgroundOrForeground) = 0;
  virtual int startNoGcRegion(std::uint64_t bytes, bool isLohSizeKnown, std::uint64_t lohBytes,
                              bool forbidFullCollection) = 0;
  // 25
  virtual int endNoGcRegion() = 0;
  virtual std::size_t bytesInUse() = 0;
  virtual std::uint64_t allocatedBytes() = 0;
  virtual Status collect(int generation, bool isMemoryLow, int collectionMode) = 0;
  virtual unsigned maxGeneration() = 0;
  // 30
  virtual void suppressFinalization(Object*) = 0;
  virtual bool registerForFinalization(int generation, Object*) = 0;
  virtual int lastPercentTimeInCollection() = 0;
  virtual std::size_t lastGenerationSize(int generation) = 0;
  virtual Status initialize() = 0;
  // 35
  virtual bool isPromoted(Object*) = 0;
  virtual bool isHeapPointer(void*, bool onlySmallHeap) = 0;
  virtual unsigned condemnedGeneration() = 0;
  virtual bool isCollecting(bool countStarting) = 0;
  virtual unsigned collectionIndex() = 0;
  // 40
  virtual bool isContextOfHeap(AllocationContext*, int heapNumber) = 0;
  virtual bool isEphemeral(Object*) = 0;
  virtual std::uint32_t waitForCollection(bool countStarting) = 0;
  virtual void retireContext(AllocationContext*, void* argument, void* heap) = 0;
  virtual std::size_t currentObjectBytes() = 0;
  // 45
  virtual void setCollecting(bool) = 0;
  virtual bool areStructuresValid() = 0;
  virtual void setSuspensionPending(bool) = 0;
  virtual void setSpinScale(float) = 0;
  virtual void shutDown() = 0;
  // 50
  virtual std::size_t lastCollectionStart(int generation) = 0;
  virtual std::size_t lastCollectionDuration(int generation) = 0;
  virtual std::size_t nowMilliseconds() = 0;
  /// The caller stores the MethodTable pointer afterwards.
  virtual Object* allocate(AllocationContext*, std::size_t size, std::uint32_t allocationFlags) = 0;
  virtual void publish(Object*) = 0;
  // 55
  virtual void signalCollectionEnd() = 0;
  virtual void resetCollectionEnd() = 0;
  virtual bool isLargeObject(Object*) = 0;
  virtual void validateMembers(Object*) = 0;
  virtual Object* nextObject(Object*) = 0;
  // 60
  virtual Object* containingObject(void* interior, bool onlyCondemned) = 0;
  virtual void walkTargets(Object*, ObjectVisitor, void* state) = 0;
  virtual void walkReferences(Object*, ReferenceVisitor, void* state) = 0;
  virtual void walkHeap(ObjectVisitor, void* state, int generation, bool includeLarge) = 0;
  virtual void walkSurvivors(void* heap, SurvivorVisitor, void* state, SurvivorWalk, int generation) = 0;
  // 65
  virtual void walkReadyFinalizers(void* heap, FinalizableVisitor) = 0;
  virtual void scanReadyFinalizers(RootVisitor, ScanContext*) = 0;
  /// All but the dependent ones.
  virtual void scanHandles(HandleVisitor, int generation, ScanContext*) = 0;
  virtual void scanDependentHandles(HandleVisitor, int generation, ScanContext*) = 0;
  virtual void describeRegions(RegionVisitor, void* state) = 0;
  // 70
  virtual void traceRegions() = 0;
  virtual void getSettings(CollectorSettings*) = 0;
  virtual bool stress(AllocationContext*) = 0;
  virtual FrozenSegment* registerFrozenSegment(FrozenSegmentInfo*) = 0;
  virtual void unregisterFrozenSegment(FrozenSegment*) = 0;
  // 75
  virtual bool isFrozen(Object*) = 0;
  virtual void controlEvents(int keywords, int level) = 0;
  virtual void controlPrivateEvents(int keywords, int level) = 0;
  virtual unsigned regionOf(Object*, std::byte** start, std::byte** end, std::byte** reservedEnd) = 0;
  virtual std::int64_t totalPauseTicks() = 0;
  // 80
  virtual void visitConfiguration(void* state, ConfigurationVisitor) = 0;
  virtual void updateFrozenSegment(FrozenSegment*, std::byte* allocated, std::byte* committed) = 0;
  virtual int refreshMemoryLimit() = 0;
  virtual int setNoGcRegionCallback(NoGcRegionCallback*, std::uint64_t threshold) = 0;
  virtual FinalizerWork* takeFinalizerWork() = 0;
  // 85
  virtual std::uint64_t generationBudget(int generation) = 0;
  virtual std::size_t lohThreshold() = 0;
  /// Like walkHeap, between collections: it first brings the ends of regions up to date.
  virtual void walkSuspendedHeap(ObjectVisitor, void* state, int generation, bool includeLarge) = 0;
  virtual void clearBridgeWeakReferences(std::size_t count, void* handles) = 0;

  /// The stock collector's bytesInUse is an estimate, which for a small heap may wrap around below zero.
  std::size_t heapBytes() {
    const std::size_t estimate = bytesInUse();
    return estimate > SIZE_MAX / 2 ? 0 : estimate;
  }

 protected:
  ~Collector() = default;
};

// What a collector's library exports.
inline constexpr const char* kVersionSymbol = "GC_VersionInfo";
using VersionFunction = void (*)(VersionInfo*);
inline constexpr const char* kInitializeSymbol = "GC_Initialize";
using InitializeFunction = Status (*)(ExecutionEngine*, Collector**, HandleManager**, CollectorVariables*);

// What the library of our own engines exports besides, for the recorder.

/// Visits the objects that are registered for finalization and not yet ready, which no slot above does.
inline constexpr const char* kScanRegisteredSymbol = "gcdumpScanRegistered";
using ScanRegisteredFunction = void (*)(RootVisitor, ScanContext*);
/// Starts the figures of `gcdump run --stats`, for any engine. Called before Collector::initialize.
inline constexpr const char* kWatchSymbol = "gcdumpWatch";
using WatchFunction = void (*)(ExecutionEngine*, Collector*);

}  // namespace gcdump::gcapi
