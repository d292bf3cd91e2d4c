#include "dumpfmt/clr/contract_runtime.hpp"

#include "dumpfmt/clr/contract_loader.hpp"
#include "dumpfmt/clr/contract_methods.hpp"
#include "dumpfmt/clr/method_table.hpp"
#include "dumpfmt/metadata/signature.hpp"

namespace gcdump {
namespace {

using metadata::ElementType;

constexpr std::uint64_t kIsTypeDesc = 2;
constexpr std::uint32_t kHasStaticsInfo = 2;

/// .NET 10 does not describe this one.
struct FieldDesc {
  Address enclosingType;
  std::uint32_t row : 24, isStatic : 1, isThreadStatic : 1, isRva : 1, access : 5;
  std::uint32_t offset : 27, elementType : 5;
};
static_assert(sizeof(FieldDesc) == 16);

/// Says where each thread keeps a type's thread statics.
struct TlsIndex {
  enum Kind : std::uint8_t { kOrdinary, kCollectible };
  std::uint32_t slot : 24, kind : 8;
};

/// Read once, when threads are listed. It lies in native thread-local storage, which a forked child's C
/// library unmaps as soon as the child has run a thread of its own.
struct ThreadStorage {
  Address ordinary{};     ///< An object[] of bases.
  Address collectible{};  ///< A native array of handles to bases.
  std::uint32_t ordinaryCount = 0;
  std::uint32_t collectibleCount = 0;
};

class ContractRuntime final : public Runtime {
 public:
  ContractRuntime(const Memory& memory, Address descriptor)
      : memory_(memory), descriptor_(memory, descriptor) {}

  std::vector<RuntimeModule> modules() override { return loader_.modules(); }
  std::vector<Address> typesOf(Address module) override { return loader_.typesOf(module); }
  std::optional<RuntimeMethod> method(Address methodDesc) override { return methods_.describe(methodDesc); }
  Address methodAt(Address code) override { return methods_.methodAt(code); }
  CodeRange nativeCode(Address methodTable, std::uint32_t token) override {
    return methods_.nativeCode(methodTable, token);
  }
  std::optional<std::uint32_t> ilOffsetAt(Address returnAddress) override {
    return methods_.ilOffsetAt(returnAddress);
  }

  /// The table of ids also lists threads that have not started or have ended. Those have no locals.
  std::vector<RuntimeThread> threads() override {
    std::vector<RuntimeThread> threads;
    const auto count = memory_.read<std::uint32_t>(threadIds_ + highestId_) + 1;
    std::uint32_t id = 0;
    for (const Address thread : memory_.array<Address>(memory_.pointer(threadIds_ + threadsById_), count)) {
      if (memory_.read<std::uint32_t>(thread + threadId_) == id &&
          memory_.pointer(thread + threadLocals_) != Address{}) {
        threadStorage_[thread] = readThreadStorage(thread);
        threads.push_back(
            {thread, {memory_.read<std::uint32_t>(thread + threadOsId_), id, thread == finalizer_}});
      }
      ++id;
    }
    return threads;
  }

  std::optional<RuntimeType> type(Address handle) override {
    if ((raw(handle) & kIsTypeDesc) != 0) return typeDesc(handle - kIsTypeDesc);
    if (classOf(memory_, handle) == Address{}) return std::nullopt;
    const Address loaderModule = memory_.pointer(auxiliaryOf(handle) + auxiliaryModule_);
    RuntimeType type{.module = memory_.pointer(handle + typeModule_),
                     .parent = memory_.pointer(handle + typeParent_),
                     .loaderAllocator = loader_.collectibleAllocatorOf(loaderModule)};
    if (const auto head = memory_.read<MethodTableHead>(handle); head.isArray()) {
      type.shape = head.isVector() ? RuntimeType::Shape::Vector : RuntimeType::Shape::Array;
      type.rank =
          (head.baseSize - kMinObjectSize) / (2 * sizeof(std::uint32_t));  // Lengths and lower bounds.
      type.arguments = {readElementType(memory_, handle)};
    } else {
      type.token =
          makeToken(metadata::Table::TypeDef, memory_.read<std::uint32_t>(handle + typeFlags2_) >> 8);
      type.arguments = readInstantiation(memory_, handle);
    }
    return type;
  }

  std::vector<RuntimeField> fieldsOf(Address methodTable) override {
    const Address eeClass = classOf(memory_, methodTable);
    const Address parentClass = classOf(memory_, memory_.pointer(methodTable + typeParent_));
    const int count = memory_.read<std::uint16_t>(eeClass + instanceFieldCount_) -
                      memory_.read<std::uint16_t>(parentClass + instanceFieldCount_) +
                      memory_.read<std::uint16_t>(eeClass + staticFieldCount_);
    std::vector<RuntimeField> fields;
    for (const auto& desc :
         memory_.array<FieldDesc>(memory_.pointer(eeClass + fieldList_), std::max(count, 0))) {
      if (desc.isRva != 0) continue;
      RuntimeField field{makeToken(metadata::Table::Field, desc.row), desc.offset,
                         static_cast<std::uint8_t>(desc.elementType)};
      if (desc.isStatic != 0) field.storage = RuntimeField::Storage::Static;
      if (desc.isThreadStatic != 0) field.storage = RuntimeField::Storage::ThreadStatic;
      fields.push_back(field);
    }
    return fields;
  }

  bool mayHaveStatics(Address methodTable) override { return hasStatics(methodTable); }

  Address staticBase(Address methodTable) override {
    if (!hasStatics(methodTable)) return {};
    const Address info = auxiliaryOf(methodTable) - staticsInfoSize_;
    return Address{memory_.read<std::uint64_t>(info + referenceStatics_) & staticsMask_};
  }

  Address threadStaticBase(Address methodTable, Address thread) override {
    if (!hasStatics(methodTable)) return {};
    const auto index = memory_.read<TlsIndex>(auxiliaryOf(methodTable) - threadStaticsInfoSize_ + tlsIndex_);
    const ThreadStorage& storage = threadStorage_[thread];
    const std::uint64_t slot = index.slot;
    if (index.kind == TlsIndex::kOrdinary && slot >= unusedTlsSlots_ && slot < storage.ordinaryCount) {
      return memory_.pointer(storage.ordinary + firstElement_ + (slot - unusedTlsSlots_) * kPointerSize);
    }
    if (index.kind == TlsIndex::kCollectible && slot < storage.collectibleCount) {
      return memory_.pointer(memory_.pointer(storage.collectible + slot * kPointerSize));
    }
    return {};
  }

  Address threadStorageSlot(Address thread) override {
    return memory_.pointer(thread + threadLocalData_) + ordinaryTls_;
  }

 private:
  ThreadStorage readThreadStorage(Address thread) const {
    const Address data = memory_.pointer(thread + threadLocalData_);
    return {memory_.pointer(data + ordinaryTls_), memory_.pointer(data + collectibleTls_),
            memory_.read<std::uint32_t>(data + ordinaryTlsCount_),
            memory_.read<std::uint32_t>(data + collectibleTlsCount_)};
  }

  Address auxiliaryOf(Address methodTable) const { return memory_.pointer(methodTable + typeAuxiliary_); }
  bool hasStatics(Address methodTable) const {
    return (memory_.read<std::uint32_t>(methodTable + typeFlags2_) & kHasStaticsInfo) != 0;
  }

  std::optional<RuntimeType> typeDesc(Address desc) const {
    const std::vector target = {memory_.pointer(desc + descTarget_)};
    switch (memory_.read<ElementType>(desc + descKind_)) {
      case ElementType::Pointer:
        return RuntimeType{.shape = RuntimeType::Shape::Pointer, .arguments = target};
      case ElementType::ByRef:
        return RuntimeType{.shape = RuntimeType::Shape::ByRef, .arguments = target};
      case ElementType::FunctionPointer:
        return RuntimeType{.shape = RuntimeType::Shape::FunctionPointer};
      case ElementType::Variable:
      case ElementType::MethodVariable:
        return RuntimeType{.shape = RuntimeType::Shape::Variable,
                           .module = memory_.pointer(desc + variableModule_),
                           .token = memory_.read<std::uint32_t>(desc + variableToken_)};
      default:
        return std::nullopt;
    }
  }

  const Memory& memory_;
  const ContractDescriptor descriptor_;
  const ContractLoader loader_{memory_, descriptor_};
  ContractMethods methods_{memory_, descriptor_};
  std::map<Address, ThreadStorage> threadStorage_;

  const std::uint64_t typeFlags2_ = descriptor_.offset("MethodTable", "MTFlags2");
  const std::uint64_t typeModule_ = descriptor_.offset("MethodTable", "Module");
  const std::uint64_t typeParent_ = descriptor_.offset("MethodTable", "ParentMethodTable");
  const std::uint64_t typeAuxiliary_ = descriptor_.offset("MethodTable", "AuxiliaryData");
  const std::uint64_t auxiliaryModule_ = descriptor_.offset("MethodTableAuxiliaryData", "LoaderModule");
  const std::uint64_t fieldList_ = descriptor_.offset("EEClass", "FieldDescList");
  const std::uint64_t instanceFieldCount_ = descriptor_.offset("EEClass", "NumInstanceFields");
  const std::uint64_t staticFieldCount_ = descriptor_.offset("EEClass", "NumStaticFields");
  const std::uint64_t descKind_ = descriptor_.offset("TypeDesc", "TypeAndFlags");
  const std::uint64_t descTarget_ = descriptor_.offset("ParamTypeDesc", "TypeArg");
  const std::uint64_t variableModule_ = descriptor_.offset("TypeVarTypeDesc", "Module");
  const std::uint64_t variableToken_ = descriptor_.offset("TypeVarTypeDesc", "Token");

  const std::uint64_t staticsInfoSize_ = descriptor_.sizeOf("DynamicStaticsInfo");
  const std::uint64_t referenceStatics_ = descriptor_.offset("DynamicStaticsInfo", "GCStatics");
  const std::uint64_t staticsMask_ = descriptor_.global("StaticsPointerMask");
  const std::uint64_t threadStaticsInfoSize_ = descriptor_.sizeOf("ThreadStaticsInfo");
  const std::uint64_t tlsIndex_ = descriptor_.offset("ThreadStaticsInfo", "GCTlsIndex");
  const std::uint64_t ordinaryTls_ = descriptor_.offset("ThreadLocalData", "NonCollectibleTlsArrayData");
  const std::uint64_t ordinaryTlsCount_ = descriptor_.offset("ThreadLocalData", "NonCollectibleTlsDataCount");
  const std::uint64_t collectibleTls_ = descriptor_.offset("ThreadLocalData", "CollectibleTlsArrayData");
  const std::uint64_t collectibleTlsCount_ = descriptor_.offset("ThreadLocalData", "CollectibleTlsDataCount");
  const std::uint64_t unusedTlsSlots_ = descriptor_.global("NumberOfTlsOffsetsNotUsedInNoncollectibleArray");
  const std::uint64_t firstElement_ = descriptor_.global("PtrArrayOffsetToDataArray");

  const Address threadIds_ = memory_.pointer(Address{descriptor_.global("ThinlockThreadIdDispenser")});
  const Address finalizer_ = memory_.pointer(Address{descriptor_.global("FinalizerThread")});
  const std::uint64_t highestId_ = descriptor_.offset("IdDispenser", "HighestId");
  const std::uint64_t threadsById_ = descriptor_.offset("IdDispenser", "IdToThread");
  const std::uint64_t threadId_ = descriptor_.offset("Thread", "Id");
  const std::uint64_t threadOsId_ = descriptor_.offset("Thread", "OSId");
  const std::uint64_t threadLocals_ = descriptor_.offset("Thread", "RuntimeThreadLocals");
  const std::uint64_t threadLocalData_ = descriptor_.offset("Thread", "ThreadLocalDataPtr");
};

}  // namespace

std::unique_ptr<Runtime> openContractRuntime(const Memory& memory, Address descriptor) {
  return std::make_unique<ContractRuntime>(memory, descriptor);
}

}  // namespace gcdump
