// A runtime's methods and their compiled code, read through its contract descriptor.
#pragma once

#include "dumpfmt/clr/code_map.hpp"

namespace gcdump {

/// The members are those of Runtime.
class ContractMethods {
 public:
  /// Both must outlive this object.
  ContractMethods(const Memory& memory, const ContractDescriptor& descriptor)
      : memory_(memory), descriptor_(descriptor) {}

  std::optional<RuntimeMethod> describe(Address methodDesc) const;
  Address methodAt(Address code);
  CodeRange nativeCode(Address methodTable, std::uint32_t token);
  std::optional<std::uint32_t> ilOffsetAt(Address returnAddress);

 private:
  std::uint64_t readPrecodeDistance() const;
  Address findMethod(Address methodTable, std::uint32_t token) const;
  /// Addresses that may lie in a method's compiled code, the likeliest to be in use first.
  std::vector<Address> entryPointsOf(Address methodTable, Address methodDesc) const;

  const Memory& memory_;
  const ContractDescriptor& descriptor_;
  CodeMap code_{memory_, descriptor_};

  const std::uint64_t alignment_ = descriptor_.global("MethodDescAlignment");
  const std::uint64_t remainderBits_ = descriptor_.global("MethodDescTokenRemainderBitCount") % 24;
  const std::uint64_t methodSize_ = descriptor_.sizeOf("MethodDesc");
  const std::uint64_t methodIndex_ = descriptor_.offset("MethodDesc", "ChunkIndex");
  const std::uint64_t methodSlot_ = descriptor_.offset("MethodDesc", "Slot");
  const std::uint64_t methodFlags_ = descriptor_.offset("MethodDesc", "Flags");
  const std::uint64_t methodToken_ = descriptor_.offset("MethodDesc", "Flags3AndTokenRemainder");
  const std::uint64_t dynamicName_ = descriptor_.offset("DynamicMethodDesc", "MethodName");
  const std::uint64_t overrideListSize_ = descriptor_.sizeOf("MethodImpl");
  const std::uint64_t typeSize_ = descriptor_.sizeOf("MethodTable");
  const std::uint64_t classChunks_ = descriptor_.offset("EEClass", "MethodDescChunk");
  const std::uint64_t chunkHeaderSize_ = descriptor_.sizeOf("MethodDescChunk");
  const std::uint64_t chunkType_ = descriptor_.offset("MethodDescChunk", "MethodTable");
  const std::uint64_t chunkNext_ = descriptor_.offset("MethodDescChunk", "Next");
  const std::uint64_t chunkLastIndex_ = descriptor_.offset("MethodDescChunk", "Size");
  const std::uint64_t chunkToken_ = descriptor_.offset("MethodDescChunk", "FlagsAndTokenRange");

  /// .NET 8 keeps the versions of a method's code in a table that we do not read.
  const std::optional<std::uint64_t> methodCodeData_ = descriptor_.findOffset("MethodDesc", "CodeData");
  const std::uint64_t codeVersions_ = descriptor_.offset("MethodDescCodeData", "VersioningState");
  const std::uint64_t newestVersion_ =
      descriptor_.offset("MethodDescVersioningState", "NativeCodeVersionNode");
  const std::uint64_t versionCode_ = descriptor_.offset("NativeCodeVersionNode", "NativeCode");

  /// A precode's data lies this far after its code.
  const std::uint64_t precodeDistance_ = readPrecodeDistance();
  const std::uint64_t fixupMethod_ = descriptor_.offset("FixupPrecodeData", "MethodDesc");
  const std::uint64_t stubArgument_ = descriptor_.offset("StubPrecodeData", "SecretParam");
  const std::uint64_t returnBufferMethod_ = descriptor_.offset("ThisPtrRetBufPrecodeData", "MethodDesc");
};

}  // namespace gcdump
