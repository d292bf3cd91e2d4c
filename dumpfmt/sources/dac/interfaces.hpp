// The binary interface of libmscordaccore.so, the runtime's data access component (DAC). It is frozen: the
// same slots and records serve every supported runtime.
#pragma once

#include <array>
#include <cstdint>

#include "dumpfmt/base/ids.hpp"

namespace gcdump::sos {

using Status = std::int32_t;  ///< Negative for a failure.
using Bool = std::int32_t;

struct Guid {
  std::uint32_t first;
  std::uint16_t second;
  std::uint16_t third;
  std::array<std::uint8_t, 8> rest;

  bool operator==(const Guid&) const = default;
};

/// One method: its interface, and its place in that interface's virtual table.
struct Slot {
  Guid interface;
  int index;
};

// clang-format off
inline constexpr Guid kUnknown{0, 0, 0, {0xc0, 0, 0, 0, 0, 0, 0, 0x46}};
inline constexpr Guid kDataTarget{0x3e11ccee, 0xd08b, 0x43e5, {0xaf, 0x01, 0x32, 0x71, 0x7a, 0x64, 0xda, 0x03}};
inline constexpr Guid kProcess{0x5c552ab6, 0xfc09, 0x4cb3, {0x8e, 0x36, 0x22, 0xfa, 0x03, 0xc7, 0x98, 0xb7}};
inline constexpr Guid kSos{0x436f00f2, 0xb42a, 0x4b9f, {0x87, 0x0c, 0xe7, 0x3d, 0xb6, 0x6a, 0xe9, 0x30}};
inline constexpr Guid kSos6{0x11206399, 0x4b66, 0x4edb, {0x98, 0xea, 0x85, 0x65, 0x4e, 0x59, 0xad, 0x45}};
inline constexpr Guid kSos8{0xc12f35a9, 0xe55c, 0x4520, {0xa8, 0x94, 0xb3, 0xdc, 0x51, 0x65, 0xdf, 0xce}};
inline constexpr Guid kSos12{0x1b93bacc, 0x8ca4, 0x432d, {0x94, 0x3a, 0x3e, 0x6e, 0x7e, 0xc0, 0xb0, 0xa3}};
inline constexpr Guid kSos13{0x3176a8ed, 0x597b, 0x4f54, {0xa7, 0x1f, 0x83, 0x69, 0x5c, 0x6a, 0x8c, 0x5e}};
inline constexpr Guid kSos14{0x9aa22aca, 0x6dc6, 0x4a0c, {0xb4, 0xe0, 0x70, 0xd2, 0x41, 0x6b, 0x98, 0x37}};
inline constexpr Guid kSos16{0x4ba12ff8, 0xdaac, 0x4e43, {0xac, 0x56, 0x98, 0xcf, 0x8d, 0x5c, 0x59, 0x5d}};
// clang-format on

inline constexpr int kQueryInterface = 0, kAddReference = 1, kRelease = 2, kEnumNext = 6,
                     kEnumStackErrors = 7;

inline constexpr Slot kFlush{kProcess, 3};
inline constexpr Slot kThreadStore{kSos, 3};
inline constexpr Slot kAppDomains{kSos, 5};
inline constexpr Slot kAssemblies{kSos, 9};
inline constexpr Slot kModule{kSos, 13};
inline constexpr Slot kTraverseModuleMap{kSos, 14};
inline constexpr Slot kAssemblyModules{kSos, 15};
inline constexpr Slot kThread{kSos, 17};
inline constexpr Slot kMethod{kSos, 20};
inline constexpr Slot kMethodAtCode{kSos, 21};
inline constexpr Slot kMethodName{kSos, 22};
inline constexpr Slot kMethodOfFrame{kSos, 23};
inline constexpr Slot kMethodOfToken{kSos, 24};
inline constexpr Slot kCodeHeader{kSos, 26};
inline constexpr Slot kMethodTable{kSos, 37};
inline constexpr Slot kFieldList{kSos, 39};
inline constexpr Slot kField{kSos, 42};
inline constexpr Slot kCollector{kSos, 46};
inline constexpr Slot kServerHeaps{kSos, 47};
inline constexpr Slot kServerHeap{kSos, 48};
inline constexpr Slot kWorkstationHeap{kSos, 49};
inline constexpr Slot kSegment{kSos, 50};
inline constexpr Slot kServerFailure{kSos, 51};
inline constexpr Slot kWorkstationFailure{kSos, 52};
inline constexpr Slot kModuleStatics{kSos, 57};
inline constexpr Slot kModuleThreadStatics{kSos, 58};
inline constexpr Slot kHandles{kSos, 61};
inline constexpr Slot kWellKnownTypes{kSos, 70};
inline constexpr Slot kStackReferences{kSos, 79};
inline constexpr Slot kCollectibleType{kSos6, 3};
inline constexpr Slot kWorkstationGenerations{kSos8, 4};
inline constexpr Slot kWorkstationFinalization{kSos8, 5};
inline constexpr Slot kServerGenerations{kSos8, 6};
inline constexpr Slot kServerFinalization{kSos8, 7};
inline constexpr Slot kGlobalAllocationContext{kSos12, 3};
inline constexpr Slot kFreeRegions{kSos13, 9};
inline constexpr Slot kStaticBase{kSos14, 3};
inline constexpr Slot kThreadStaticBase{kSos14, 4};
inline constexpr Slot kDatasMode{kSos16, 3};

/// Stands for members that we do not use.
template <std::size_t Size>
using Unused = std::array<std::byte, Size>;

struct ThreadStore {
  Unused<24> counts;
  Address firstThread;
  Address finalizerThread;
  Unused<16> rest;
};

struct ThreadData {
  std::uint32_t managedId;
  std::uint32_t osId;
  std::uint32_t state;
  std::uint32_t isCooperative;
  Address allocationPointer;
  Address allocationLimit;
  Unused<56> middle;
  Address lastThrownHandle;
  Address next;
};

struct ModuleData {
  Unused<16> identity;
  Address image;
  Address metadata;
  std::uint64_t metadataSize;
  Address assembly;
  Bool isDynamic;
  Unused<100> middle;
  std::uint64_t index;
};

struct MethodTableData {
  Bool isFree;
  Address module;
  Address eeClass;
  Address parent;
  Unused<6> counts;
  std::uint16_t virtualCount;
  std::uint32_t baseSize;
  std::uint32_t componentSize;
  std::uint32_t token;
  Unused<8> attributes;
  Bool hasDynamicStatics;
  Bool hasPointers;
};

struct CollectibleData {
  Address loaderHandle;
  Bool isCollectible;
};

struct FieldList {
  std::uint16_t instanceCount;  ///< Inherited fields too.
  std::uint16_t staticCount;    ///< Thread statics too.
  std::uint16_t threadStaticCount;
  Address first;
  Unused<8> rest;
};

struct FieldData {
  std::uint32_t elementType;
  std::uint32_t signatureType;
  Address type;
  Unused<12> typeToken;
  std::uint32_t token;
  Address declaringType;
  std::uint32_t offset;
  Bool isThreadStatic;
  Bool isContextStatic;
  Bool isStatic;
  Address next;
};

/// Where .NET 8 keeps the statics of a module, for the process or for one thread.
struct ModuleStatics {
  Unused<16> identity;
  Address classFlags;
  Address dynamicClasses;
  Address references;
  Address primitives;
};

struct MethodData {
  Bool hasCode;
  Bool isDynamic;
  std::uint16_t slot;
  Address code;
  Unused<16> middle;
  Address methodTable;
  Address module;
  std::uint32_t token;
  Unused<92> rest;
};

struct CodeHeader {
  Unused<24> identity;
  Address start;
  Unused<20> middle;
  std::uint32_t hotSize;
};

struct Collector {
  Bool isServer;
  Bool isBetweenCollections;
  std::uint32_t heapCount;
  std::uint32_t oldestGeneration;
};

struct GenerationData {
  Address firstSegment;
  Address start;  ///< Within the ephemeral segment. Not used with regions.
  Address allocationPointer;
  Address allocationLimit;
};

struct HeapData {
  Address address;
  Address ephemeralEnd;
  Unused<184> backgroundStateAndGenerations;
  Address ephemeralSegment;
  Unused<56> finalization;
  Address lowest;  ///< The bounds of the address space that the collector has reserved.
  Address highest;
  Address cardTable;
};

/// The last allocation that a heap could not serve.
struct AllocationFailure {
  std::int32_t reason;  ///< 0 if there was none.
  Unused<52> rest;
};

struct SegmentData {
  static constexpr std::uint64_t kFrozen = 1;

  Address address;
  Address end;
  Address committedEnd;
  Unused<16> reserve;
  Address start;
  Address next;
  Unused<16> heap;
  std::uint64_t flags;
  Unused<8> rest;
};

struct MemoryRegion {
  Address start;
  std::uint64_t size;
  Unused<16> rest;
};

struct WellKnownTypes {
  Unused<32> others;
  Address free;
};

struct HandleData {
  Address domain;
  Address handle;
  Address dependent;
  std::uint32_t type;
  Bool isStrong;
  Unused<16> rest;
};

struct StackReference {
  static constexpr std::uint32_t kInterior = 1, kPinned = 2;
  static constexpr std::uint32_t kFromCode = 0, kFromFrame = 1;

  Unused<16> registerAndOffset;
  Address slot;
  Address object;
  std::uint32_t flags;
  std::uint32_t sourceKind;
  Address source;
  Address stackPointer;
};

struct StackError {
  Unused<24> source;
};

static_assert(sizeof(ThreadStore) == 0x38 && sizeof(ThreadData) == 0x68 && sizeof(ModuleData) == 0xa0);
static_assert(sizeof(MethodTableData) == 0x48 && sizeof(FieldList) == 0x18 && sizeof(FieldData) == 0x40);
static_assert(sizeof(ModuleStatics) == 0x30 && sizeof(MethodData) == 0x98 && sizeof(CodeHeader) == 0x38);
static_assert(sizeof(HeapData) == 0x120 && sizeof(SegmentData) == 0x58 && sizeof(HandleData) == 0x30);

/// Calls a virtual method of one of the DAC's objects. Arguments must have the method's own sizes.
template <class... Arguments>
Status invoke(void* object, int index, Arguments... arguments) {
  using Method = Status (*)(void*, Arguments...);
  return (*static_cast<Method**>(object))[index](object, arguments...);
}

}  // namespace gcdump::sos
