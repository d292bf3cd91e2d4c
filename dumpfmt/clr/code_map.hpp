// From an address in compiled code to the method that it belongs to, through the runtime's own maps.
#pragma once

#include <map>
#include <optional>

#include "dumpfmt/clr/contract_descriptor.hpp"
#include "dumpfmt/clr/debug_info.hpp"
#include "dumpfmt/clr/runtime.hpp"

namespace gcdump {

struct CompiledMethod {
  Address methodDesc{};
  CodeRange code;  ///< The main body, without funclets.
  DebugInfo debugInfo;
};

class CodeMap {
 public:
  /// Both must outlive the map.
  CodeMap(const Memory& memory, const ContractDescriptor& descriptor)
      : memory_(memory), descriptor_(descriptor) {}

  /// In code from the JIT or from a ReadyToRun image.
  std::optional<CompiledMethod> find(Address code);
  /// In the memory that the runtime keeps for precodes and other stubs.
  bool isStub(Address code) const;

 private:
  using EntryPoints = std::map<Address, Address>;

  Address sectionAt(Address code) const;
  std::optional<CompiledMethod> findJitted(Address section, Address code) const;
  Address jittedStart(Address heap, Address code) const;
  std::optional<CompiledMethod> findReadyToRun(Address info, Address image, Address code);
  std::optional<std::uint32_t> functionAt(Address info, Address image, Address code) const;
  /// Of the code of an entry in a table of functions, whose offsets count from `base`.
  std::uint32_t lengthOf(Address function, Address base) const;
  const EntryPoints& entryPointsOf(Address info);

  const Memory& memory_;
  const ContractDescriptor& descriptor_;
  std::map<Address, EntryPoints> entryPoints_;  ///< Of the methods that were prepared, by image.

  const Address topLevel_ = Address{descriptor_.global("ExecutionManagerCodeRangeMapAddress")} +
                            descriptor_.offset("RangeSectionMap", "TopLevelData");
  const std::uint64_t fragmentStart_ = descriptor_.offset("RangeSectionFragment", "RangeBegin");
  const std::uint64_t fragmentEnd_ = descriptor_.offset("RangeSectionFragment", "RangeEndOpen");
  const std::uint64_t fragmentSection_ = descriptor_.offset("RangeSectionFragment", "RangeSection");
  const std::uint64_t fragmentNext_ = descriptor_.offset("RangeSectionFragment", "Next");
  const std::uint64_t sectionStart_ = descriptor_.offset("RangeSection", "RangeBegin");
  const std::uint64_t sectionFlags_ = descriptor_.offset("RangeSection", "Flags");
  const std::uint64_t sectionHeap_ = descriptor_.offset("RangeSection", "HeapList");
  const std::uint64_t sectionModule_ = descriptor_.offset("RangeSection", "R2RModule");

  const std::uint64_t heapMapBase_ = descriptor_.offset("CodeHeapListNode", "MapBase");
  const std::uint64_t heapMap_ = descriptor_.offset("CodeHeapListNode", "HeaderMap");
  const std::uint64_t lastStubKind_ = descriptor_.global("StubCodeBlockLast");
  const std::uint64_t headerMethod_ = descriptor_.offset("RealCodeHeader", "MethodDesc");
  const std::uint64_t headerFunctions_ = descriptor_.offset("RealCodeHeader", "UnwindInfos");
  /// .NET 10 has it first and does not say so. The runtimes that do say also have the later encoding.
  const std::optional<std::uint64_t> headerDebugInfo_ = descriptor_.findOffset("RealCodeHeader", "DebugInfo");
  const DebugInfoFormat debugInfoFormat_ = headerDebugInfo_ ? DebugInfoFormat::Net11
                                           : descriptor_.findGlobal("HasDebugInfoInNibbles")
                                               ? DebugInfoFormat::Net8
                                               : DebugInfoFormat::Net10;

  const std::uint64_t functionSize_ = descriptor_.sizeOf("RuntimeFunction");
  const bool functionsHaveEnds_ = functionSize_ > 2 * sizeof(std::uint32_t);

  const std::uint64_t moduleReadyToRun_ = descriptor_.offset("Module", "ReadyToRunInfo");
  const std::uint64_t infoHeader_ = descriptor_.offset("ReadyToRunInfo", "ReadyToRunHeader");
  const std::uint64_t infoComposite_ = descriptor_.offset("ReadyToRunInfo", "CompositeInfo");
  const std::uint64_t infoFunctions_ = descriptor_.offset("ReadyToRunInfo", "RuntimeFunctions");
  const std::uint64_t infoFunctionCount_ = descriptor_.offset("ReadyToRunInfo", "NumRuntimeFunctions");
  const std::uint64_t infoThunks_ = descriptor_.offset("ReadyToRunInfo", "DelayLoadMethodCallThunks");
  const std::uint64_t infoBuckets_ = descriptor_.offset("ReadyToRunInfo", "EntryPointToMethodDescMap") +
                                     descriptor_.offset("HashMap", "Buckets");
};

}  // namespace gcdump
