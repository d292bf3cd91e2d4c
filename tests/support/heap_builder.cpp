#include "tests/support/heap_builder.hpp"

namespace gcdump {
namespace {

constexpr ModuleId kCoreLib{0};
constexpr ModuleId kApp{1};

}  // namespace

HeapBuilder::HeapBuilder() {
  snapshot_.modules = {{"System.Private.CoreLib"}, {"App"}};
  snapshot_.process.program = "App";
  snapshot_.provenance.provide({Fact::Fields, Fact::Lengths, Fact::Generations, Fact::Stacks, Fact::Handles,
                                Fact::Cards, Fact::Finalization, Fact::Methods, Fact::FieldFacts,
                                Fact::StringGroups});
  startRegion(Generation::Gen2);
}

TypeId HeapBuilder::type(const std::string& name) {
  if (const auto found = typesByName_.find(name); found != typesByName_.end()) return found->second;
  Type made{.name = name, .module = name.starts_with("System.") ? kCoreLib : kApp, .baseSize = 24};
  if (name.ends_with("[]")) {
    made.kind = TypeKind::Array;
    made.componentSize = name == "System.Byte[]" ? 1 : 8;
    if (made.componentSize == 8) made.slots = {kNone<FieldId>};
  } else if (name == "System.String") {
    made.kind = TypeKind::String;
    made.baseSize = 22;
    made.componentSize = 2;
  } else if (name.ends_with("EventHandler") || name == "System.Action") {
    made.kind = TypeKind::Delegate;
  }
  return typesByName_[name] = snapshot_.types.add(made);
}

FieldId HeapBuilder::field(const std::string& typeName, const std::string& name) {
  const TypeId owner = type(typeName);
  for (const FieldId known : snapshot_.types[owner].fields) {
    if (snapshot_.fields[known].name == name) return known;
  }
  const FieldId made = snapshot_.fields.add({.name = name, .declaringType = owner});
  snapshot_.types[owner].fields.push_back(made);
  snapshot_.types[owner].slots.push_back(made);
  return made;
}

MethodId HeapBuilder::method(const std::string& typeName, const std::string& name) {
  return snapshot_.methods.add(
      {.name = name, .typeName = typeName, .module = snapshot_.types[type(typeName)].module});
}

ObjectId HeapBuilder::object(const std::string& typeName, std::uint32_t length) {
  return planned_.add({type(typeName), length, snapshot_.gc.regions.size() - 1, firstSeen_});
}

ObjectId HeapBuilder::object(const std::string& typeName,
                             const std::vector<std::pair<std::string, ObjectId>>& fields) {
  const ObjectId made = object(typeName);
  for (const auto& [name, target] : fields) set(made, name, target);
  return made;
}

ObjectId HeapBuilder::array(const std::string& elementType, const std::vector<ObjectId>& elements) {
  const ObjectId made = object(elementType + "[]", static_cast<std::uint32_t>(elements.size()));
  for (std::size_t index = 0; index < elements.size(); ++index) setElement(made, index, elements[index]);
  return made;
}

ObjectId HeapBuilder::list(const std::string& elementType, const std::vector<ObjectId>& elements) {
  const ObjectId made = object("System.Collections.Generic.List<" + elementType + ">");
  set(made, "_items", array(elementType, elements));
  setFact(made, FieldFact::Count, static_cast<std::uint32_t>(elements.size()));
  return made;
}

std::vector<ObjectId> HeapBuilder::objects(const std::string& typeName, std::size_t count) {
  std::vector<ObjectId> made(count);
  for (ObjectId& each : made) each = object(typeName);
  return made;
}

void HeapBuilder::set(ObjectId source, const std::string& fieldName, ObjectId target) {
  const FieldId slot = field(std::string(snapshot_.types[planned_[source].type].name), fieldName);
  const auto& slots = snapshot_.types[planned_[source].type].slots;
  setElement(source, std::ranges::find(slots, slot) - slots.begin(), target);
}

void HeapBuilder::setElement(ObjectId array, std::uint64_t index, ObjectId target) {
  if (isSome(target)) planned_[array].slots[index] = target;
}

void HeapBuilder::addDependent(ObjectId key, ObjectId value) {
  planned_[key].dependents.push_back(value);
  addRoot(RootKind::DependentHandle, key);
}

void HeapBuilder::setFact(ObjectId object, FieldFact fact, std::uint32_t value) {
  facts_[{fact, object}] = value;
}

void HeapBuilder::setDelegateMethod(ObjectId delegate, MethodId method) {
  delegateMethods_[delegate] = method;
}

RootId HeapBuilder::addStatic(const std::string& typeName, const std::string& name, ObjectId object) {
  const FieldId named = snapshot_.fields.add({.name = name, .declaringType = type(typeName)});
  return snapshot_.roots.add({.kind = RootKind::Static, .object = object, .field = named});
}

RootId HeapBuilder::addRoot(RootKind kind, ObjectId object) {
  return snapshot_.roots.add({.kind = kind, .object = object});
}

void HeapBuilder::recordAs(std::uint32_t sequence) {
  snapshot_.provenance.provide({Fact::Identity, Fact::Ages});
  snapshot_.process.recorderId = 1;
  snapshot_.process.sequence = sequence;
  for (std::uint64_t taken = 1; taken <= sequence; ++taken)
    snapshot_.history.snapshots.push_back({taken * 60'000, taken * 1000});
}

void HeapBuilder::startRegion(Generation generation) {
  const Address start{0x7f0000000000 + (std::uint64_t{snapshot_.gc.regions.size()} << 36)};
  snapshot_.gc.regions.push_back({start, start, generation});
}

Snapshot HeapBuilder::build() {
  ObjectTableBuilder table(snapshot_.objects);
  for (const Planned& object : planned_) {
    const Type& type = snapshot_.types[object.type];
    const std::uint64_t size = type.baseSize + std::uint64_t{object.length} * type.componentSize;
    Address& end = snapshot_.gc.regions[object.region].end;
    if (object.firstSeen < snapshot_.process.sequence && snapshot_.provenance.has(Fact::Identity))
      snapshot_.history.survivors.push_back({end, size, object.firstSeen, end});
    table.addObject(end, object.type, object.length, size);
    end = end + (size + 7) / 8 * 8;
    for (const auto& [slot, target] : object.slots) table.addReference(target, slot);
    for (const ObjectId value : object.dependents) table.addDependent(value);
    table.endReferences();
  }
  for (const auto& [key, value] : facts_) snapshot_.details[key.first].add(key.second, value);
  for (const auto& [delegate, method] : delegateMethods_)
    snapshot_.details.delegateMethods.add(delegate, method);
  return std::move(snapshot_);
}

}  // namespace gcdump
