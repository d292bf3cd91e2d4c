#include "dumpfmt/clr/built_in_layouts.hpp"

#include "dumpfmt/clr/versions.hpp"

namespace gcdump {
namespace {

/// Platforms differ in the size of a lock, in Windows' members for COM, and in Arm64's for single steps.
struct LayoutFact {
  std::string_view name;
  std::uint64_t onLinuxX64, onLinuxArm64, onWindowsX64;

  constexpr LayoutFact(std::string_view key, std::uint64_t x64, std::uint64_t arm64, std::uint64_t windows)
      : name(key), onLinuxX64(x64), onLinuxArm64(arm64), onWindowsX64(windows) {}
  constexpr LayoutFact(std::string_view key, std::uint64_t everywhere)
      : LayoutFact(key, everywhere, everywhere, everywhere) {}

  std::uint64_t valueOn(Target target) const {
    if (target.os == Os::Windows) return onWindowsX64;
    // On musl, a lock has the same size on both processors.
    const bool dependsOnCpu = name.starts_with("Thread.") || name.starts_with("RuntimeFunction.");
    return target.cpu == Cpu::Arm64 && (dependsOnCpu || target.libc != Libc::Musl) ? onLinuxArm64
                                                                                   : onLinuxX64;
  }
};
using LayoutFacts = std::span<const LayoutFact>;

// The tables of a version come before those that it shares, and the first value of a name counts.
// clang-format off
constexpr auto kNet8Layout = std::to_array<LayoutFact>({
    {"AppDomain.DomainAssemblyList", 2544, 2656, 1208},
    {"AppDomain.RootAssembly", 2936, 3064, 1424},
    {"Assembly.Module", 24}, {"Assembly.IsDynamic", 48}, {"Assembly.IsCollectible", 52},
    {"LoaderAllocator.ObjectHandle", 976, 984, 880},
    {"Module.PEAssembly", 272, 280, 176},
    {"Module.Assembly", 296, 304, 200},
    {"Module.TypeDefToMethodTableMap", 752, 784, 368},
    {"Module.AvailableTypeParams", 968, 1000, 584},
    {"Module.ReadyToRunInfo", 1152, 1192, 672},
    {"Module.DomainLocalModule", 1224, 1264, 744},
    {"ReflectionModule.DynamicMetadata", 1688, 1744, 1016}, {"SBuffer.Data", 16},
    {"PEAssembly.PEImage", 8}, {"PEImage.Path", 16}, {"PEImage.LoadedImageLayout", 120}, {"PEImageLayout.Base", 8},
    {"EEClass.FixedSize", 50, 50, 66}, {"EEClass.NumInstanceFields", 0}, {"EEClass.NumStaticFields", 8},
    {"EEClass.OptionalFields", 8}, {"EEClassOptionalFields.ModuleDynamicId", 16, 16, 40},
    {"ParamTypeDesc.TypeArg", 8}, {"TypeVarTypeDesc.Module", 8},
    {"MethodDesc.!", 8}, {"DynamicMethodDesc.MethodName", 24},
    {"Thread.State", 8}, {"Thread.Id", 32}, {"Thread.AllocContext", 88},
    {"Thread.LinkNext", 232, 272, 248},
    {"Thread.CachedStackBase", 248, 288, 264},
    {"Thread.CachedStackLimit", 256, 296, 272},
    {"Thread.OSId", 424, 464, 440},
    {"Thread.LastThrownObject", 464, 504, 480},
    {"Thread.ThreadLocalBlock", 1080, 1120, 1120},
});

constexpr auto kNet9Layout = std::to_array<LayoutFact>({
    {"AppDomain.DomainAssemblyList", 1824, 1912, 776},
    {"AppDomain.RootAssembly", 2216, 2320, 992},
    {"Assembly.IsCollectible", 44},
    {"Module.Path", 272, 280, 176},
    {"Module.Base", 288, 296, 192},
    {"Module.Flags", 296, 304, 200},
    {"Module.Assembly", 312, 320, 216},
    {"Module.TypeDefToMethodTableMap", 624, 648, 336},
    {"Module.AvailableTypeParams", 808, 832, 520},
    {"Module.ReadyToRunInfo", 984, 1016, 600},
    {"Module.DynamicMetadata", 1120, 1152, 736},
    {"Thread.ThreadLocalDataPtr", 928, 968, 960},
});

constexpr auto kNet10Layout = std::to_array<LayoutFact>({
    {"AppDomain.DomainAssemblyList", 576, 576, 408},
    {"ReadyToRunInfo.EntryPointToMethodDescMap", 360, 360, 336},
    {"Thread.ThreadLocalDataPtr", 568, 608, 592},
});

constexpr auto kNet11Layout = std::to_array<LayoutFact>({
    {"AppDomain.AssemblyList", 576, 576, 408},
    {"ReadyToRunInfo.EntryPointToMethodDescMap", 376, 376, 352},
    {"RealCodeHeader.DebugInfo", 0},
    {"Thread.LinkNext", 112, 152, 112},
    {"Thread.CachedStackBase", 120, 160, 120},
    {"Thread.CachedStackLimit", 128, 168, 128},
    {"Thread.OSId", 224, 272, 224},
    {"Thread.LastThrownObject", 264, 312, 264},
    {"Thread.ThreadLocalDataPtr", 496, 544, 512},
});

constexpr auto kLayoutBeforeNet10 = std::to_array<LayoutFact>({
    {"Module.LoaderAllocator", 248, 256, 152},
    {"ReadyToRunInfo.EntryPointToMethodDescMap", 432, 440, 336},
    {"IdDispenser.IdToThread", 160, 168, 64}, {"ThreadStore.FirstThreadLink", 160, 168, 64},
    {"EEAllocContext.GCAllocationContext", 0}, {"HasDebugInfoInNibbles", 1},
});

constexpr auto kLayoutSinceNet10 = std::to_array<LayoutFact>({
    {"AppDomain.RootAssembly", 1088, 1088, 840},
    {"Assembly.IsCollectible", 48, 48, 64},
    {"Module.LoaderAllocator", 176, 176, 152},
    {"Module.Path", 200, 200, 176},
    {"Module.Base", 224, 224, 200},
    {"Module.Flags", 232, 232, 208},
    {"Module.Assembly", 248, 248, 224},
    {"Module.TypeDefToMethodTableMap", 416, 416, 344},
    {"Module.AvailableTypeParams", 600, 600, 528},
    {"Module.ReadyToRunInfo", 704, 704, 608},
    {"Module.DynamicMetadata", 840, 840, 744},
    {"IdDispenser.IdToThread", 88, 88, 64}, {"ThreadStore.FirstThreadLink", 88, 88, 64},
    {"EEAllocContext.GCAllocationContext", 8},
});

constexpr auto kLayoutSinceNet9 = std::to_array<LayoutFact>({
    {"Assembly.Module", 16}, {"DynamicMetadata.Size", 0}, {"DynamicMetadata.Data", 4},
    {"EEClass.NumInstanceFields", 50, 50, 66}, {"EEClass.NumStaticFields", 54, 54, 70},
    {"ParamTypeDesc.TypeArg", 16}, {"TypeVarTypeDesc.Module", 16},
    {"MethodDesc.!", 16}, {"MethodDesc.CodeData", 8}, {"DynamicMethodDesc.MethodName", 32},
    {"DynamicStaticsInfo.!", 24}, {"DynamicStaticsInfo.GCStatics", 0}, {"StaticsPointerMask", ~1ULL},
    {"ThreadStaticsInfo.!", 40}, {"ThreadStaticsInfo.GCTlsIndex", 4},
    {"ThreadLocalData.NonCollectibleTlsDataCount", 0}, {"ThreadLocalData.CollectibleTlsDataCount", 4},
    {"ThreadLocalData.NonCollectibleTlsArrayData", 8}, {"ThreadLocalData.CollectibleTlsArrayData", 16},
    {"NumberOfTlsOffsetsNotUsedInNoncollectibleArray", 2}, {"PtrArrayOffsetToDataArray", 16},
    {"Thread.Id", 16}, {"Thread.RuntimeThreadLocals", 32}, {"RuntimeThreadLocals.AllocContext", 0},
    {"Thread.LinkNext", 112, 152, 120},
    {"Thread.CachedStackBase", 120, 160, 128},
    {"Thread.CachedStackLimit", 128, 168, 136},
    {"Thread.OSId", 296, 336, 304},
    {"Thread.LastThrownObject", 336, 376, 344},
});

constexpr auto kLayoutOfAll = std::to_array<LayoutFact>({
    {"DirectorySeparator", '/', '/', '\\'}, {"IdDispenser.HighestId", 0},
    {"ArrayListBase.Count", 0}, {"ArrayListBase.FirstBlock", 8},
    {"ArrayListBlock.Next", 0}, {"ArrayListBlock.Size", 8}, {"ArrayListBlock.ArrayStart", 16},
    {"ModuleLookupMap.Next", 0}, {"ModuleLookupMap.TableData", 8}, {"ModuleLookupMap.Count", 16},
    {"EETypeHashTable.Buckets", 16},
    {"EETypeHashTable.VolatileEntryValue", 0}, {"EETypeHashTable.VolatileEntryNextEntry", 8},

    {"MethodTable.!", 64}, {"MethodTable.MTFlags2", 8}, {"MethodTable.ParentMethodTable", 16},
    {"MethodTable.Module", 24}, {"MethodTable.AuxiliaryData", 32}, {"MethodTableAuxiliaryData.LoaderModule", 8},
    {"EEClass.FieldDescList", 24}, {"EEClass.MethodDescChunk", 32},
    {"TypeDesc.TypeAndFlags", 0}, {"TypeVarTypeDesc.Token", 40},

    {"MethodDescAlignment", 8}, {"MethodDescTokenRemainderBitCount", 12}, {"MethodImpl.!", 16},
    {"MethodDesc.Flags3AndTokenRemainder", 0}, {"MethodDesc.ChunkIndex", 2}, {"MethodDesc.Slot", 4},
    {"MethodDesc.Flags", 6},
    {"MethodDescChunk.!", 24}, {"MethodDescChunk.MethodTable", 0}, {"MethodDescChunk.Next", 8},
    {"MethodDescChunk.Size", 16}, {"MethodDescChunk.FlagsAndTokenRange", 18},
    {"MethodDescCodeData.VersioningState", 0}, {"MethodDescVersioningState.NativeCodeVersionNode", 16},
    {"NativeCodeVersionNode.NativeCode", 0},
    {"FixupPrecodeData.MethodDesc", 8}, {"StubPrecodeData.SecretParam", 0},
    {"ThisPtrRetBufPrecodeData.MethodDesc", 8},

    {"RangeSectionMap.TopLevelData", 0},
    {"RangeSectionFragment.Next", 0}, {"RangeSectionFragment.RangeBegin", 8},
    {"RangeSectionFragment.RangeEndOpen", 16}, {"RangeSectionFragment.RangeSection", 24},
    {"RangeSection.RangeBegin", 0}, {"RangeSection.Flags", 16}, {"RangeSection.R2RModule", 32},
    {"RangeSection.HeapList", 40},
    {"CodeHeapListNode.MapBase", 32}, {"CodeHeapListNode.HeaderMap", 40}, {"StubCodeBlockLast", 15},
    {"RealCodeHeader.MethodDesc", 24}, {"RealCodeHeader.UnwindInfos", 36}, {"RuntimeFunction.!", 12, 8, 12},
    {"ReadyToRunInfo.ReadyToRunHeader", 16}, {"ReadyToRunInfo.CompositeInfo", 40},
    {"ReadyToRunInfo.RuntimeFunctions", 80}, {"ReadyToRunInfo.NumRuntimeFunctions", 88},
    {"ReadyToRunInfo.DelayLoadMethodCallThunks", 112}, {"HashMap.Buckets", 16},
});
// clang-format on

}  // namespace

ContractDescriptor builtInLayout(int major, Target target) {
  constexpr std::array<LayoutFacts, 4> kOwnLayouts = {kNet8Layout, kNet9Layout, kNet10Layout, kNet11Layout};
  static_assert(kOldestReadableMajor + kOwnLayouts.size() - 1 == kNewestBuiltInMajor);
  ContractDescriptor layout;
  const auto supply = [&](LayoutFacts facts) {
    for (const LayoutFact& fact : facts) layout.supply(std::string(fact.name), fact.valueOn(target));
  };
  supply(kOwnLayouts.at(major - kOldestReadableMajor));
  major < 10 ? supply(kLayoutBeforeNet10) : supply(kLayoutSinceNet10);
  if (major >= 9) supply(kLayoutSinceNet9);
  supply(kLayoutOfAll);
  return layout;
}

}  // namespace gcdump
