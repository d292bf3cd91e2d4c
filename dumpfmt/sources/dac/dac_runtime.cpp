#include "dumpfmt/sources/dac/dac_runtime.hpp"

#include <algorithm>

#include "dumpfmt/clr/method_table.hpp"
#include "dumpfmt/sources/dac/roots.hpp"
#include "dumpfmt/sources/dac/static_bases.hpp"

namespace gcdump {
namespace {

struct ThreadStaticBase {
  Address thread{};
  Address base{};
};

std::vector<ThreadStaticBase> askThreadStaticBases(Dac& dac, const DacType& type) {
  std::vector<ThreadStaticBase> bases;
  for (const ManagedThread& thread : askThreads(dac)) {
    if (thread.identity.thread.osId == 0) continue;
    bases.push_back({thread.identity.address, askThreadStaticBase(dac, type, thread.identity.address)});
  }
  return bases;
}

std::vector<char16_t> askMethodName(Dac& dac, Address methodDesc) {
  return dac.list<char16_t>(sos::kMethodName, 1024, methodDesc);
}

/// "lambda_method1" in "DynamicClass.lambda_method1(System.Object)".
std::string bareMethodName(const std::vector<char16_t>& signature) {
  const Memory text({{Address{}, std::as_bytes(std::span(signature))}});
  std::string name = text.utf16(Address{});
  name.resize(std::min(name.size(), name.find('(')));
  return name.substr(name.rfind('.') + 1);
}

}  // namespace

template <class Question>
auto DacRuntime::ask(const Question& question) {
  try {
    if (failure_.empty()) return dac_.ask(question);
  } catch (const Error& error) {
    failure_ = error.what();
  }
  return std::invoke_result_t<Question, Dac&>{};
}

DacRuntime::DacRuntime(DacProcess& dac, const Memory& memory, int major)
    : dac_(dac), memory_(memory), major_(major) {
  for (const ManagedThread& thread : readThreads(dac)) threads_.push_back(thread.identity);
  for (const DacModule& module : dac.ask([](Dac& child) { return askModules(child); })) addModule(module);
  if (modules_.empty()) throw Error("its list of assemblies cannot be read, so it is damaged");
  // The entry assembly is loaded right after CoreLib.
  if (modules_.size() > 1) std::swap(modules_[0], modules_[1]);
}

void DacRuntime::addModule(const DacModule& module) {
  RuntimeModule added{.address = module.address,
                      .image = module.image,
                      .metadata = memory_.view(module.metadata, module.metadataSize),
                      .isDynamic = module.isDynamic};
  for (const DacType& type : dac_.ask([module](Dac& child) { return askTypesOf(child, module.address); })) {
    if (!types_.emplace(type.methodTable, type).second) continue;
    typesByModule_[module.address].push_back(type.methodTable);
    added.isCollectible |= type.loaderObject != Address{};
  }
  modules_.push_back(std::move(added));
}

void DacRuntime::throwIfFailed() const {
  if (!failure_.empty()) throw Error(failure_);
}

const DacType& DacRuntime::describe(Address methodTable) {
  const auto [entry, isNew] = types_.try_emplace(methodTable);
  // Damage is mostly told without a question, since every MethodTable is aligned and in the core.
  if (isNew && raw(methodTable) % sizeof(Address) == 0 && !memory_.from(methodTable).empty()) {
    entry->second = ask([methodTable](Dac& child) { return askType(child, methodTable); });
  }
  return entry->second;
}

std::optional<RuntimeType> DacRuntime::describeTypeDesc(Address typeDesc) const {
  using Shape = RuntimeType::Shape;
  enum class Code : std::uint8_t {
    Pointer = 0x0f,
    ByRef = 0x10,
    TypeVariable = 0x13,
    Function = 0x1b,
    MethodVariable = 0x1e
  };
  const Address element = memory_.pointer(typeDesc + (major_ == 8 ? 8 : 16));
  switch (memory_.read<Code>(typeDesc)) {
    case Code::Pointer:
      return RuntimeType{.shape = Shape::Pointer, .arguments = {element}};
    case Code::ByRef:
      return RuntimeType{.shape = Shape::ByRef, .arguments = {element}};
    case Code::Function:
      return RuntimeType{.shape = Shape::FunctionPointer};
    case Code::TypeVariable:
    case Code::MethodVariable:
      return RuntimeType{.shape = Shape::Variable};
  }
  return std::nullopt;
}

std::optional<RuntimeType> DacRuntime::type(Address handle) {
  constexpr std::uint64_t kTypeDescTag = 2;
  constexpr std::uint32_t kBytesPerDimension = 8;
  if ((raw(handle) & kTypeDescTag) != 0) return describeTypeDesc(handle - kTypeDescTag);
  const DacType& known = describe(handle);
  if (known.module == Address{}) return std::nullopt;

  RuntimeType type{.module = known.module,
                   .token = known.token,
                   .parent = known.parent,
                   .loaderObject = known.loaderObject};
  const auto head = memory_.read<MethodTableHead>(handle);
  if (head.isArray()) {
    type.shape = head.isVector() ? RuntimeType::Shape::Vector : RuntimeType::Shape::Array;
    type.rank = (head.baseSize - kMinObjectSize) / kBytesPerDimension;
    type.arguments = {readElementType(memory_, handle)};
  } else {
    type.arguments = readInstantiation(memory_, handle);
  }
  return type;
}

std::vector<RuntimeField> DacRuntime::fieldsOf(Address methodTable) {
  if (!describe(methodTable).hasFields) return {};
  return ask([methodTable](Dac& child) { return askFields(child, methodTable); });
}

Address DacRuntime::threadStaticBase(Address methodTable, Address thread) {
  const auto [entry, isNew] = threadStaticBases_.try_emplace(methodTable);
  if (isNew) {
    const DacType type = describe(methodTable);
    for (const ThreadStaticBase& found :
         ask([type](Dac& child) { return askThreadStaticBases(child, type); })) {
      entry->second[found.thread] = found.base;
    }
  }
  return entry->second[thread];
}

Address DacRuntime::threadStorageSlot(Address thread) {
  // The DAC does not tell where a Thread keeps this record, but the record points back at it.
  struct ThreadLocalData {
    std::uint64_t counts;
    Address storage;
    Address collectibleStorage;
    Address thread;
  };
  if (major_ == 8) return {};  // Handles hold the storage.
  for (const Address record : memory_.read<std::array<Address, 256>>(thread)) {
    if (memory_.read<ThreadLocalData>(record).thread == thread)
      return record + offsetof(ThreadLocalData, storage);
  }
  return {};
}

std::optional<RuntimeMethod> DacRuntime::method(Address methodDesc) {
  const auto data = ask([methodDesc](Dac& child) { return child.method(methodDesc); });
  if (!data) return std::nullopt;
  const bool hasMetadata = data->isDynamic == 0 && (data->token & 0xffffff) != 0;
  if (hasMetadata) return RuntimeMethod{data->methodTable, data->token};
  const auto signature = ask([methodDesc](Dac& child) { return askMethodName(child, methodDesc); });
  return RuntimeMethod{.methodTable = data->methodTable, .name = bareMethodName(signature)};
}

Address DacRuntime::methodAt(Address code) {
  return ask([code](Dac& child) { return askMethodAt(child, code); });
}

CodeRange DacRuntime::nativeCode(Address methodTable, std::uint32_t token) {
  const Address module = describe(methodTable).module;
  return ask([module, token](Dac& child) { return askNativeCode(child, module, token); });
}

}  // namespace gcdump
