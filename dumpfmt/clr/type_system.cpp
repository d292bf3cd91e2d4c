#include "dumpfmt/clr/type_system.hpp"

#include <algorithm>

namespace gcdump {
namespace {

using metadata::Semantics;
using metadata::TypeNamePtr;

constexpr std::size_t kMaxBaseTypes = 1000;

/// A field backs an event if it has the event's type and, give or take conventions, its name.
void markEvents(const LoadedType& type, metadata::TypeArguments context, std::vector<LoadedField>& fields) {
  const metadata::Definitions& definitions = type.definitions();
  std::unordered_map<std::string, metadata::Token> events;
  for (const metadata::Token event : definitions.eventsOf(type.runtime.token)) {
    const std::string name = metadata::plainFieldName(definitions.text(event, metadata::kEventName));
    for (const char* suffix : {"", "event", "handler", "handlers"}) events.try_emplace(name + suffix, event);
  }
  if (events.empty()) return;
  for (LoadedField& field : fields) {
    const auto event = events.find(metadata::plainFieldName(field.name));
    if (event == events.end()) continue;
    const metadata::Token eventType = definitions.value(event->second, metadata::kEventType);
    field.isEvent = readTypeToken(definitions, eventType, context)->text == field.type->text;
  }
}

/// What a type's full name and its name in metadata have in common: "Entry" of both "Map<K, V>.Entry<T>" and
/// "Entry`1".
std::string stemOf(std::string_view name) {
  std::string stem;
  int depth = 0;
  for (const char letter : name) {
    depth += static_cast<int>(letter == '<') - static_cast<int>(letter == '>');
    if (depth > 0 || letter == '>') continue;
    stem += letter;
    if (letter == '.') stem.clear();
  }
  return stem.substr(0, stem.find('`'));
}

}  // namespace

bool LoadedType::isNamed(std::string_view nameWithoutArguments) const {
  const std::string_view text = name->text;
  if (!text.starts_with(nameWithoutArguments)) return false;
  const std::string_view rest = text.substr(nameWithoutArguments.size());
  return rest.empty() || (rest.starts_with('<') && rest.ends_with('>'));
}

bool LoadedField::mayHoldReferences() const {
  using enum metadata::ElementType;
  return is(Class) || is(ValueType) || is(String) || is(Object) || is(Vector) || is(Array);
}

TypeSystem::TypeSystem(const Memory& memory, Runtime& runtime) : memory_(memory), runtime_(runtime) {
  for (RuntimeModule& module : runtime.modules()) addModule(std::move(module));
  for (const LoadedModule& module : modules_) {
    const std::vector<Address> types = runtime.typesOf(module.address);
    listedTypes_.insert(listedTypes_.end(), types.begin(), types.end());
  }
}

void TypeSystem::addModule(RuntimeModule description) {
  if (modulesByAddress_.contains(description.address)) return;
  LoadedModule& module = modules_.emplace_back(LoadedModule{std::move(description)});
  module.id = makeId<ModuleId>(modules_.size() - 1);
  modulesByAddress_[module.address] = &module;
  const auto attempt = [](const auto& step) {
    try {
      step();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its types go unnamed, which capture reports.
    }
  };
  const auto readImage = [this, image = module.image](std::uint64_t offset, std::uint64_t size) {
    return memory_.gather(image + offset, size, imageCopies_);
  };
  if (module.image != Address{}) attempt([&] { module.peImage.emplace(readImage); });
  if (module.metadata.empty() && module.peImage) module.metadata = module.peImage->metadata();
  if (!module.metadata.empty()) attempt([&] { module.definitions = metadata::Definitions(module.metadata); });
}

const LoadedType* TypeSystem::find(Address handle) {
  // A type is named after its arguments. It has no name until then, which ends the loops that damage can
  // make.
  std::vector<std::pair<LoadedType*, std::size_t>> pending;
  if (LoadedType* type = load(handle)) pending.emplace_back(type, 0);
  while (!pending.empty()) {
    auto& [type, argumentsDone] = pending.back();
    if (argumentsDone == type->runtime.arguments.size()) {
      type->name = names_.emplace_front(nameOf(*type));
      pending.pop_back();
    } else if (LoadedType* argument = load(type->runtime.arguments[argumentsDone++])) {
      pending.emplace_back(argument, 0);
    }
  }
  return findNamed(handle);
}

const LoadedType* TypeSystem::findNamed(Address handle) const {
  const auto known = types_.find(handle);
  return known != types_.end() && known->second && known->second->name ? &*known->second : nullptr;
}

LoadedType* TypeSystem::load(Address handle) {
  const auto [entry, isNew] = types_.try_emplace(handle);
  std::optional<RuntimeType> description =
      isNew && handle != Address{} ? runtime_.type(handle) : std::nullopt;
  if (!description) return nullptr;
  LoadedType& type = entry->second.emplace(LoadedType{.handle = handle, .runtime = std::move(*description)});
  const auto module = modulesByAddress_.find(type.runtime.module);
  type.module = module != modulesByAddress_.end() ? module->second : &unlistedModule_;
  if (raw(handle) % kPointerSize == 0) type.head = memory_.read<MethodTableHead>(handle);
  return &type;
}

TypeNamePtr TypeSystem::nameOf(LoadedType& type) {
  std::vector<TypeNamePtr> arguments;
  for (const Address handle : type.runtime.arguments) {
    const LoadedType* argument = findNamed(handle);
    arguments.push_back(argument != nullptr ? argument->name : metadata::nameUnknown());
    if (type.head.isArray()) type.element = argument;
  }
  if (type.element != nullptr) type.module = type.element->module;
  const TypeNamePtr inner = arguments.empty() ? metadata::nameUnknown() : arguments.front();
  switch (type.runtime.shape) {
    case RuntimeType::Shape::Vector:
      return nameArray(*inner, 0);
    case RuntimeType::Shape::Array:
      return nameArray(*inner, std::max(type.runtime.rank, 1U));
    case RuntimeType::Shape::Pointer:
      return namePointer(*inner, '*');
    case RuntimeType::Shape::ByRef:
      return namePointer(*inner, '&');
    case RuntimeType::Shape::FunctionPointer:
      return metadata::nameFunctionPointer();
    case RuntimeType::Shape::Variable:
      return namePlain(std::string(type.definitions().text(type.runtime.token, metadata::kGenericParamName)),
                       Semantics::Reference);
    case RuntimeType::Shape::Continuation:
      return namePlain(std::string(kContinuationType) + "<?>", Semantics::Reference);
    case RuntimeType::Shape::Definition:
      break;
  }
  std::vector<std::string> names = type.definitions().nestedNames(type.runtime.token);
  type.lacksMetadata = names.empty();
  if (type.lacksMetadata) names = {"<unnamed " + toHex(type.runtime.token) + ">"};
  return nameDefinition(names, std::move(arguments),
                        type.head.isValueType() ? Semantics::Value : Semantics::Reference);
}

const std::vector<LoadedField>& TypeSystem::fieldsOf(const LoadedType& type) {
  const auto [entry, isNew] = fields_.try_emplace(type.handle);
  if (isNew) entry->second = readFields(type, *type.name);
  return entry->second;
}

std::vector<LoadedField> TypeSystem::readFields(const LoadedType& layout, const metadata::TypeName& exact) {
  std::vector<LoadedField> fields;
  if (layout.runtime.shape != RuntimeType::Shape::Definition) return fields;
  for (const RuntimeField& field : runtime_.fieldsOf(layout.handle)) {
    const std::string_view name = layout.definitions().text(field.token, metadata::kFieldName);
    fields.push_back({field, name.empty() ? "?" : name,
                      readFieldType(layout.definitions(), field.token, exact.arguments)});
    constexpr std::uint32_t kInitOnly = 0x20;
    fields.back().isReadOnly =
        (layout.definitions().value(field.token, metadata::kFieldFlags) & kInitOnly) != 0;
  }
  markEvents(layout, exact.arguments, fields);
  return fields;
}

const LoadedField* TypeSystem::findField(const LoadedType& type, std::string_view name) {
  for (const LoadedType* owner : chainOf(type)) {
    for (const LoadedField& field : fieldsOf(*owner)) {
      if (field.name == name && field.storage == RuntimeField::Storage::Instance) return &field;
    }
  }
  return nullptr;
}

/// The runtime loads a struct before any type that embeds it, but for generic ones only in their shared form.
const LoadedType* TypeSystem::layoutOf(const LoadedField& field, const LoadedType& owner) {
  nameStructsLike(field.type->layoutKey);
  // Assemblies may each have a struct of the same name.
  const auto [first, last] = structsByLayout_.equal_range(field.type->layoutKey);
  const auto own =
      std::find_if(first, last, [&](const auto& entry) { return entry.second->module == owner.module; });
  if (first == last) return nullptr;
  return (own != last ? own : first)->second;
}

/// Naming every struct would take a sixth of the time of a small heap's dump.
void TypeSystem::nameStructsLike(std::string_view name) {
  if (!std::exchange(hasListedStructs_, true)) {
    for (const Address handle : listedTypes_) {
      const auto type =
          memory_.read<MethodTableHead>(handle).isValueType() ? runtime_.type(handle) : std::nullopt;
      const auto module = type ? modulesByAddress_.find(type->module) : modulesByAddress_.end();
      if (!type || module == modulesByAddress_.end()) continue;
      unnamedStructs_[stemOf(module->second->definitions.text(type->token, metadata::kTypeName))].push_back(
          handle);
    }
  }
  for (const Address handle : std::exchange(unnamedStructs_[stemOf(name)], {})) {
    if (const LoadedType* type = find(handle)) structsByLayout_.emplace(type->name->layoutKey, type);
  }
}

std::vector<const LoadedType*> TypeSystem::chainOf(const LoadedType& type) {
  std::vector<const LoadedType*> chain;
  for (const LoadedType* link = &type; link != nullptr; link = find(link->runtime.parent)) {
    if (chain.size() == kMaxBaseTypes || std::ranges::find(chain, link) != chain.end()) break;
    chain.push_back(link);
  }
  return chain;
}

}  // namespace gcdump
