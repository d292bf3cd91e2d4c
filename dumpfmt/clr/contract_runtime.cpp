#include "dumpfmt/clr/contract_runtime.hpp"

#include "dumpfmt/clr/contract_loader.hpp"
#include "dumpfmt/clr/contract_methods.hpp"
#include "dumpfmt/clr/contract_threads.hpp"
#include "dumpfmt/clr/method_table.hpp"
#include "dumpfmt/clr/net8_method_table.hpp"
#include "dumpfmt/clr/static_storage.hpp"
#include "dumpfmt/metadata/signature.hpp"

namespace gcdump {
namespace {

using metadata::ElementType;

constexpr std::uint64_t kIsTypeDesc = 2;

/// The same in every version, and described only from .NET 11 on.
struct FieldDesc {
  Address enclosingType;
  std::uint32_t row : 24, isStatic : 1, isThreadStatic : 1, isRva : 1, access : 5;
  std::uint32_t offset : 27, elementType : 5;
};
static_assert(sizeof(FieldDesc) == 16);

class ContractRuntime final : public Runtime {
 public:
  ContractRuntime(const Memory& memory, ContractDescriptor descriptor)
      : memory_(memory), descriptor_(std::move(descriptor)) {}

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

  bool mayHaveStatics(Address methodTable) override { return statics_->mayHaveStatics(methodTable); }
  Address staticBase(Address methodTable) override { return statics_->staticBase(methodTable); }
  Address threadStaticBase(Address methodTable, Address thread) override {
    return statics_->threadStaticBase(methodTable, thread);
  }
  Address threadStorageSlot(Address thread) override { return statics_->threadStorageSlot(thread); }

  std::vector<RuntimeThread> threads() override {
    for (const RuntimeThread& thread : threads_) statics_->noteThread(thread.address);
    return threads_;
  }

  std::optional<RuntimeType> type(Address handle) override {
    if ((raw(handle) & kIsTypeDesc) != 0) return typeDesc(handle - kIsTypeDesc);
    if (classOf(memory_, handle) == Address{}) return std::nullopt;
    const Origin origin = originOf(handle);
    RuntimeType type{.module = origin.module,
                     .parent = memory_.pointer(handle + typeParent_),
                     .loaderAllocator = loader_.collectibleAllocatorOf(origin.loaderModule)};
    if (const auto head = memory_.read<MethodTableHead>(handle); head.isArray()) {
      type.shape = head.isVector() ? RuntimeType::Shape::Vector : RuntimeType::Shape::Array;
      type.rank =
          (head.baseSize - kMinObjectSize) / (2 * sizeof(std::uint32_t));  // Lengths and lower bounds.
      type.arguments = {readElementType(memory_, handle)};
    } else if (origin.row == 0 && type.parent != Address{}) {
      type.shape = RuntimeType::Shape::Continuation;
    } else {
      type.token = makeToken(metadata::Table::TypeDef, origin.row);
      type.arguments = readInstantiation(memory_, handle);
    }
    return type;
  }

  std::vector<RuntimeField> fieldsOf(Address methodTable) override {
    const Address eeClass = classOf(memory_, methodTable);
    const Address parentClass = classOf(memory_, memory_.pointer(methodTable + typeParent_));
    const int count = fieldCount(eeClass, instanceFieldCount_) -
                      fieldCount(parentClass, instanceFieldCount_) + fieldCount(eeClass, staticFieldCount_);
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

 private:
  struct Origin {
    Address module{};
    Address loaderModule{};
    std::uint32_t row = 0;
  };

  Origin originOf(Address methodTable) const {
    if (isNet8_) {
      const Net8MethodTable type(memory_, methodTable);
      return {type.definingModule(), type.loaderModule(), type.typeDefRow()};
    }
    return {memory_.pointer(methodTable + typeModule_),
            memory_.pointer(memory_.pointer(methodTable + typeAuxiliary_) + auxiliaryModule_),
            memory_.read<std::uint32_t>(methodTable + typeFlags2_) >> 8};
  }

  /// .NET 8 keeps its counts after an EEClass, whose size depends on the kind of type.
  int fieldCount(Address eeClass, std::uint64_t offset) const {
    const std::uint64_t start = isNet8_ ? memory_.read<std::uint8_t>(eeClass + classSize_) : 0;
    return memory_.read<std::uint16_t>(eeClass + start + offset);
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
  const std::unique_ptr<StaticStorage> statics_ = openStaticStorage(memory_, descriptor_);
  const std::vector<RuntimeThread> threads_ = listThreads(memory_, descriptor_);

  const bool isNet8_ = descriptor_.isNet8();
  const std::uint64_t classSize_ = isNet8_ ? descriptor_.offset("EEClass", "FixedSize") : 0;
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
};

}  // namespace

std::unique_ptr<Runtime> openContractRuntime(const Memory& memory, ContractDescriptor descriptor) {
  return std::make_unique<ContractRuntime>(memory, std::move(descriptor));
}

}  // namespace gcdump
