#include "dumpfmt/capture/method_catalog.hpp"

namespace gcdump {
namespace {

bool isMemberRef(metadata::Token token) {
  return metadata::tableOf(token) == metadata::Table::MemberRef;
}

}  // namespace

std::string_view MethodKey::name() const {
  return module->definitions.text(token,
                                  isMemberRef(token) ? metadata::kMemberRefName : metadata::kMethodName);
}

metadata::Token MethodKey::declaringType() const {
  const metadata::Definitions& definitions = module->definitions;
  return isMemberRef(token) ? definitions.value(token, metadata::kMemberRefParent)
                            : definitions.ownerOf(token);
}

std::optional<metadata::MethodSignature> MethodKey::signature() const {
  const auto column = isMemberRef(token) ? metadata::kMemberRefSignature : metadata::kMethodSignature;
  return readMethodSignature(module->definitions, module->definitions.blob(token, column),
                             owner != nullptr ? owner->name->arguments : metadata::TypeArguments{});
}

MethodId MethodCatalog::idOf(const MethodKey& key) {
  const auto [entry, isNew] = byKey_.try_emplace({key.module, key.token, key.owner});
  if (!isNew) return entry->second;
  const auto signature = key.signature().value_or(metadata::MethodSignature{});
  const metadata::TypeNamePtr owner = key.owner != nullptr
                                          ? key.owner->name
                                          : readTypeToken(key.module->definitions, key.declaringType(), {});
  return entry->second = snapshot_.methods.add({
             .name = key.name().empty() ? "<unnamed " + toHex(key.token) + ">" : std::string(key.name()),
             .typeName = owner->text,
             .module = isMemberRef(key.token) ? kNone<ModuleId> : key.module->id,
             .isStatic = !signature.hasThis,
             .returnsValue = signature.returnsValue,
             .parameterCount = static_cast<std::uint32_t>(signature.parameters.size()),
         });
}

std::optional<MethodKey> MethodCatalog::keyOf(Address methodDesc) {
  const auto method = types_.runtime().method(methodDesc);
  const LoadedType* owner = method && method->token != 0 ? types_.find(method->methodTable) : nullptr;
  if (owner == nullptr) return std::nullopt;
  return MethodKey{owner->module, method->token, owner};
}

MethodId MethodCatalog::idOf(Address methodDesc) {
  const auto [entry, isNew] = byMethodDesc_.try_emplace(methodDesc, kNone<MethodId>);
  if (!isNew || methodDesc == Address{}) return entry->second;
  if (const auto key = keyOf(methodDesc)) {
    entry->second = idOf(*key);
  } else if (const auto method = types_.runtime().method(methodDesc)) {
    entry->second = snapshot_.methods.add({.name = method->name, .typeName = "<dynamic>", .isStatic = true});
  }
  return entry->second;
}

MethodId MethodCatalog::idAt(Address code) {
  const auto [entry, isNew] = byCode_.try_emplace(code);
  if (isNew) entry->second = idOf(types_.runtime().methodAt(code));
  return entry->second;
}

}  // namespace gcdump
