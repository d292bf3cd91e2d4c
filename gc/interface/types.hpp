// The records and constants that the runtime and a collector exchange. Their layouts and values are the
// runtime's, as of GC interface 5.5 (.NET 10).
#pragma once

#include <cstddef>
#include <cstdint>

#include "dumpfmt/clr/collector_variables.hpp"

namespace gcdump::gcapi {

// Opaque here. An Object* points at the object's MethodTable pointer; its header lies just before.
struct Object;
struct MethodTable;
struct Thread;
struct FrozenSegment;
struct EventSink;

/// A handle is the address of the slot that holds its object.
using Handle = Object**;

/// An HRESULT: negative on failure.
using Status = std::int32_t;
inline constexpr Status kOk = 0;
inline constexpr Status kFailed = static_cast<Status>(0x80004005);
inline constexpr Status kOutOfMemory = static_cast<Status>(0x8007000E);

inline constexpr int kMaxGeneration = 2;
inline constexpr int kLargeGeneration = 3;
inline constexpr int kPinnedGeneration = 4;
inline constexpr std::size_t kMinObjectSize = 24;

inline constexpr std::uint32_t kMajorVersion = 5, kMinorVersion = 5;

/// The runtime passes the version of its own side, and the collector overwrites it with its version.
struct VersionInfo {
  std::uint32_t majorVersion = 0;
  std::uint32_t minorVersion = 0;
  std::uint32_t buildVersion = 0;
  const char* name = nullptr;
};

/// Managed code allocates by moving `pointer`, and calls the collector when that would pass `limit`.
struct AllocationContext {
  std::byte* pointer = nullptr;
  std::byte* limit = nullptr;
  std::int64_t smallBytes = 0;
  std::int64_t largeAndPinnedBytes = 0;
  void* collectorData[2] = {};
  int refillCount = 0;
};

enum AllocationFlags : std::uint32_t {
  kFinalizable = 1,
  kContainsReferences = 2,
  kZeroingOptional = 16,
  kOnLargeHeap = 32,
  kOnPinnedHeap = 64,
};

/// Carried through a scan of roots or handles. Derive from it to give a visitor more state.
struct ScanContext {
  Thread* thread = nullptr;
  int heapNumber = 0;
  int heapCount = 1;
  std::uintptr_t stackLimit = 0;
  bool isMarking = true;  ///< Otherwise references are being relocated.
  bool isConcurrent = false;
  void* unused = nullptr;
  void* methodDesc = nullptr;
  int rootKind = 0;
};

enum RootFlags : std::uint32_t { kInteriorRoot = 1, kPinnedRoot = 2 };

/// Among the flags given to a HandleVisitor: the handle does not keep its object alive at present.
inline constexpr std::uint32_t kWeakHandleFlag = 2;

enum class HandleType : int {
  WeakShort,
  WeakLong,
  Strong,
  Pinned,
  Variable,
  RefCounted,
  Dependent,
  AsyncPinned,
  SizedRef,
  WeakNativeCom,
  WeakInteriorPointer,
  CrossReference,
};

enum class SuspendReason : int { Collection = 1, Preparation = 6 };
enum class SurvivorWalk : int { Blocking = 1, Background = 2, LargeAndPinned = 3 };
enum class ConfigurationType : int { Integer, Text, Boolean };
enum class LatencyMode : int { Batch, Interactive, LowLatency, SustainedLowLatency, NoGcRegion };
enum class CollectionKind : int { Any, Ephemeral, FullBlocking, Background };

enum CollectionMode : int {
  kNonBlocking = 1,
  kBlocking = 2,
  kOptimized = 4,
  kCompacting = 8,
  kAggressive = 16,
};

enum class BarrierOperation : int { Resize, Ephemeral, Initialize, StartWriteWatch, StopWriteWatch };

struct BarrierParameters {
  BarrierOperation operation = BarrierOperation::Initialize;
  bool isRuntimeSuspended = false;
  bool needsUpperBoundCheck = false;
  // The tables are biased, so that a shifted address indexes them. These four are for Resize and Initialize.
  std::uint8_t* cardTable = nullptr;
  std::uint8_t* cardBundleTable = nullptr;
  std::byte* lowestAddress = nullptr;
  std::byte* highestAddress = nullptr;
  std::byte* ephemeralLow = nullptr;
  std::byte* ephemeralHigh = nullptr;
  std::uint8_t* writeWatchTable = nullptr;
  std::uint8_t* regionGenerations = nullptr;
  std::uint8_t regionShift = 0;
  bool usesBitwiseCards = false;
};

/// The sizes are offsets from `base`.
struct FrozenSegmentInfo {
  std::byte* base = nullptr;
  std::size_t firstObject = 0;
  std::size_t allocated = 0;
  std::size_t committed = 0;
  std::size_t reserved = 0;
};

struct FinalizerWork {
  FinalizerWork* next;
  void (*run)(FinalizerWork*);
};

struct NoGcRegionCallback : FinalizerWork {
  bool isScheduled;
  bool isAbandoned;
};

struct CollectorSettings {
  std::size_t heapHardLimit = 0;
  std::size_t lohThreshold = 0;
  std::size_t configuredPhysicalMemory = 0;
  std::size_t configuredMinGen0Budget = 0;
  std::size_t configuredMaxGen0Budget = 0;
  std::uint32_t configuredHighMemoryPercent = 0;
  bool isConcurrent = false;
  bool usesLargePages = false;
  bool usesFrozenSegments = false;
  bool isHardLimitConfigured = false;
  bool isUnaffinitized = false;
};

using RootVisitor = void (*)(Object** slot, ScanContext*, std::uint32_t rootFlags);
using WeakSlotVisitor = void (*)(Object** slot, std::uintptr_t* extra, std::uintptr_t first,
                                 std::uintptr_t second);
using HandleVisitor = void (*)(Handle, Object* dependent, std::uint32_t flags, ScanContext*,
                               bool isDependent);
using ContextVisitor = void (*)(AllocationContext*, void* state);
/// These two return whether to go on.
using ObjectVisitor = bool (*)(Object*, void* state);
using ReferenceVisitor = bool (*)(Object* source, Object** slot, void* state);
using RegionVisitor = void (*)(void* state, int generation, std::byte* start, std::byte* end,
                               std::byte* reservedEnd);
/// The objects that start in `[start, end)` survive, and will move by `shift` bytes.
using SurvivorVisitor = void (*)(std::byte* start, std::byte* end, std::ptrdiff_t shift, void* state,
                                 bool isCompacting, bool isBackground);
using FinalizableVisitor = void (*)(bool isCritical, Object*);
using ConfigurationVisitor = void (*)(void* state, const char* name, const char* publicKey, ConfigurationType,
                                      std::int64_t value);

}  // namespace gcdump::gcapi
