#include "dumpfmt/clr/contract_methods.hpp"

#include "dumpfmt/clr/method_table.hpp"
#include "dumpfmt/metadata/tables.hpp"

namespace gcdump {
namespace {

constexpr std::uint16_t kMethodKindMask = 7, kPlainMethod = 0, kDynamicMethod = 7;
/// Which optional parts follow a MethodDesc, in this order.
constexpr std::uint16_t kHasOwnSlot = 8, kHasOverrideList = 0x10, kHasCodeSlot = 0x20;
constexpr int kMaxMethodChunks = 4096;

}  // namespace

std::optional<RuntimeMethod> ContractMethods::describe(Address methodDesc) const {
  const auto index = memory_.read<std::uint8_t>(methodDesc + methodIndex_);
  const Address chunk = methodDesc - index * alignment_ - chunkHeaderSize_;
  RuntimeMethod method{.methodTable = memory_.pointer(chunk + chunkType_)};
  if (raw(methodDesc) % kPointerSize != 0 || index > memory_.read<std::uint8_t>(chunk + chunkLastIndex_) ||
      classOf(memory_, method.methodTable) == Address{}) {
    return std::nullopt;
  }
  if ((memory_.read<std::uint16_t>(methodDesc + methodFlags_) & kMethodKindMask) == kDynamicMethod) {
    method.name = memory_.utf8(memory_.pointer(methodDesc + dynamicName_));
    return method;
  }
  const std::uint32_t range = memory_.read<std::uint16_t>(chunk + chunkToken_);
  const std::uint32_t remainder = memory_.read<std::uint16_t>(methodDesc + methodToken_);
  // Both words have flags above their part of the row.
  const std::uint32_t row = range << remainderBits_ | (remainder & ((1U << remainderBits_) - 1));
  method.token = makeToken(metadata::Table::MethodDef, row & 0xff'ffff);
  return method;
}

std::uint64_t ContractMethods::readPrecodeDistance() const {
  const auto metadata = descriptor_.findGlobal("PlatformMetadata");
  if (!metadata) return descriptor_.global("StubCodePageSize");
  return memory_.read<std::uint32_t>(Address{*metadata} +
                                     descriptor_.offset("PlatformMetadata", "PrecodeMachineDescriptor") +
                                     descriptor_.offset("PrecodeMachineDescriptor", "StubCodePageSize"));
}

// Cores may lack a precode's instructions, so its kind is told from its data: only one reading is a method.
Address ContractMethods::methodAt(Address code) {
  if (!code_.isStub(code)) return code_.find(code).value_or(CompiledMethod{}).methodDesc;
  const Address data = code + precodeDistance_;
  const Address argument = memory_.pointer(data + stubArgument_);
  for (const Address candidate :
       {memory_.pointer(data + fixupMethod_), argument, memory_.pointer(argument + returnBufferMethod_)}) {
    if (describe(candidate)) return candidate;
  }
  return {};
}

CodeRange ContractMethods::nativeCode(Address methodTable, std::uint32_t token) {
  const Address canonical = canonicalMethodTable(memory_, methodTable);
  const Address methodDesc = findMethod(canonical, token);
  if (methodDesc == Address{}) return {};
  for (const Address entryPoint : entryPointsOf(canonical, methodDesc)) {
    const auto compiled = code_.find(entryPoint);
    if (compiled && compiled->methodDesc == methodDesc) return compiled->code;
  }
  return {};
}

std::optional<std::uint32_t> ContractMethods::ilOffsetAt(Address returnAddress) {
  const Address call = returnAddress - 1;
  const auto compiled = code_.find(call);
  return compiled ? findIlOffset(memory_, compiled->debugInfo, call - compiled->code.start) : std::nullopt;
}

/// MethodDescs vary in size, but each one records its own place in its chunk.
Address ContractMethods::findMethod(Address methodTable, std::uint32_t token) const {
  Address chunk = memory_.pointer(classOf(memory_, methodTable) + classChunks_);
  for (int count = 0; chunk != Address{} && count < kMaxMethodChunks; ++count) {
    const std::uint64_t last = memory_.read<std::uint8_t>(chunk + chunkLastIndex_);
    for (std::uint64_t index = 0; index <= last; ++index) {
      const Address candidate = chunk + chunkHeaderSize_ + index * alignment_;
      if (memory_.read<std::uint8_t>(candidate + methodIndex_) != index) continue;
      const bool isPlain =
          (memory_.read<std::uint16_t>(candidate + methodFlags_) & kMethodKindMask) == kPlainMethod;
      if (isPlain && describe(candidate).value_or(RuntimeMethod{}).token == token) return candidate;
    }
    chunk = memory_.pointer(chunk + chunkNext_);
  }
  return {};
}

std::vector<Address> ContractMethods::entryPointsOf(Address methodTable, Address methodDesc) const {
  const Address codeData = methodCodeData_ ? memory_.pointer(methodDesc + *methodCodeData_) : Address{};
  const Address versions = memory_.pointer(codeData + codeVersions_);
  std::vector entryPoints = {memory_.pointer(memory_.pointer(versions + newestVersion_) + versionCode_)};
  const auto flags = memory_.read<std::uint16_t>(methodDesc + methodFlags_);
  Address part = methodDesc + methodSize_;
  if ((flags & kHasOwnSlot) != 0) {
    entryPoints.push_back(memory_.pointer(part));
    part = part + kPointerSize;
  } else {
    const std::uint64_t slot = memory_.read<std::uint16_t>(methodDesc + methodSlot_);
    const Address slots =
        memory_.pointer(methodTable + typeSize_ + slot / kSlotsPerVtableChunk * kPointerSize);
    entryPoints.push_back(memory_.pointer(slots + slot % kSlotsPerVtableChunk * kPointerSize));
  }
  // Where that slot holds a precode, the precode's data starts with its target.
  if (code_.isStub(entryPoints.back()))
    entryPoints.back() = memory_.pointer(entryPoints.back() + precodeDistance_);
  if ((flags & kHasOverrideList) != 0) part = part + overrideListSize_;
  if ((flags & kHasCodeSlot) != 0) entryPoints.push_back(memory_.pointer(part));
  return entryPoints;
}

}  // namespace gcdump
