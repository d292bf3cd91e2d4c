#include "dumpfmt/sources/dac/type_questions.hpp"

#include "dumpfmt/sources/dac/instantiations.hpp"
#include "dumpfmt/sources/dac/static_bases.hpp"

namespace gcdump {
namespace {

constexpr std::uint32_t kMaxAssemblies = 1 << 18;

bool isRvaStatic(const Memory& memory, Address fieldDesc) {
  return (memory.read<std::uint32_t>(fieldDesc + 8) >> 26 & 1) != 0;
}

RuntimeField::Storage storageOf(const sos::FieldData& field) {
  if (field.isThreadStatic != 0) return RuntimeField::Storage::ThreadStatic;
  return field.isStatic != 0 ? RuntimeField::Storage::Static : RuntimeField::Storage::Instance;
}

/// Its instance fields come first in a type's list, then its statics.
sos::FieldList askOwnFields(Dac& dac, Address methodTable, Address parent) {
  auto list = dac.get<sos::FieldList>(sos::kFieldList, methodTable).value_or(sos::FieldList{});
  if (const auto inherited = dac.get<sos::FieldList>(sos::kFieldList, parent)) {
    list.instanceCount -= std::min(list.instanceCount, inherited->instanceCount);
  }
  return list;
}

}  // namespace

std::vector<DacModule> askModules(Dac& dac) {
  std::vector<DacModule> modules;
  for (const Address domain : dac.list<Address>(sos::kAppDomains, 1)) {
    for (const Address assembly : dac.list<Address>(sos::kAssemblies, kMaxAssemblies, domain)) {
      for (const Address module : dac.list<Address>(sos::kAssemblyModules, 1, assembly)) {
        const auto data = dac.get<sos::ModuleData>(sos::kModule, module);
        if (data)
          modules.push_back({module, data->image, data->metadata, data->metadataSize, data->isDynamic != 0});
      }
    }
  }
  return modules;
}

std::vector<DacType> askTypesOf(Dac& dac, Address module) {
  using Visitor = void (*)(std::uint32_t row, Address methodTable, std::vector<Address> * found);
  constexpr std::int32_t kTypeDefinitions = 0;
  const Visitor visitor = [](std::uint32_t, Address methodTable, std::vector<Address>* found) {
    found->push_back(methodTable);
  };
  std::vector<Address> methodTables;
  dac.call(sos::kTraverseModuleMap, kTypeDefinitions, module, visitor, &methodTables);
  for (const Address instantiation : findInstantiations(dac.memory(), module))
    methodTables.push_back(instantiation);

  std::vector<DacType> types;
  for (const Address methodTable : methodTables) {
    const DacType type = askType(dac, methodTable, module);
    if (type.module != Address{}) types.push_back(type);
  }
  return types;
}

DacType askType(Dac& dac, Address methodTable, Address holder) {
  DacType type{.methodTable = methodTable, .holder = holder};
  const auto data = dac.get<sos::MethodTableData>(sos::kMethodTable, methodTable);
  if (!data || data->isFree != 0) return type;
  type.module = data->module;
  type.parent = data->parent;
  type.token = data->token;
  const auto collectible = dac.get<sos::CollectibleData>(sos::kCollectibleType, methodTable);
  if (collectible && collectible->isCollectible != 0)
    type.loaderObject = dac.memory().pointer(collectible->loaderHandle);
  const sos::FieldList fields = askOwnFields(dac, methodTable, data->parent);
  type.hasFields = fields.instanceCount + fields.staticCount > 0;
  if (holder != Address{} && fields.staticCount > fields.threadStaticCount)
    type.staticBase = askStaticBase(dac, type);
  return type;
}

std::vector<RuntimeField> askFields(Dac& dac, Address methodTable) {
  constexpr std::uint32_t kValueType = 0x11;
  constexpr std::uint64_t kFieldDescSize = 16;
  const auto data = dac.get<sos::MethodTableData>(sos::kMethodTable, methodTable);
  if (!data) return {};
  const sos::FieldList list = askOwnFields(dac, methodTable, data->parent);
  std::vector<RuntimeField> fields;
  for (int index = 0; index < list.instanceCount + list.staticCount; ++index) {
    const Address fieldDesc = list.first + index * kFieldDescSize;
    if (isRvaStatic(dac.memory(), fieldDesc)) continue;
    const auto field = dac.get<sos::FieldData>(sos::kField, fieldDesc);
    if (!field) continue;
    fields.push_back({.token = field->token,
                      .offset = field->offset,
                      .elementType = static_cast<std::uint8_t>(field->elementType),
                      .storage = storageOf(*field),
                      .structType = field->elementType == kValueType ? field->type : Address{}});
  }
  return fields;
}

Address askMethodAt(Dac& dac, Address code) {
  if (const auto method = dac.get<Address>(sos::kMethodAtCode, code)) return *method;
  // A precode's data follows at a fixed distance. Its kinds differ in which word holds the method.
  constexpr std::uint64_t kPrecodeDataDistance = 16 << 10;
  for (const Address candidate : dac.memory().read<std::array<Address, 2>>(code + kPrecodeDataDistance)) {
    if (dac.method(candidate)) return candidate;
  }
  return {};
}

CodeRange askNativeCode(Dac& dac, Address module, std::uint32_t token) {
  const auto methodDesc = dac.get<Address>(sos::kMethodOfToken, module, token);
  const auto method = methodDesc ? dac.method(*methodDesc) : std::nullopt;
  if (!method || method->hasCode == 0) return {};
  const auto header = dac.get<sos::CodeHeader>(sos::kCodeHeader, method->code);
  return header ? CodeRange{header->start, header->hotSize} : CodeRange{};
}

}  // namespace gcdump
