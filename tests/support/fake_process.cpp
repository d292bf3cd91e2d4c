#include "tests/support/fake_process.hpp"

#include <sys/mman.h>

#include "dumpfmt/format/dump_file.hpp"

namespace gcdump {
namespace {

constexpr Address kFakeModule{0x40};
constexpr std::uint32_t kHasComponents = 0x8000'0000, kHasReferences = 0x0100'0000, kIsVector = 0xa'0000,
                        kIsStruct = 0x4'0000;
constexpr std::uint32_t kSmallestObject = 24, kObjectOverhead = 16;

}  // namespace

FakeProcess::FakeProcess(std::size_t heapSize) : heap(heapSize) {
  metadata_.addRow(metadata::Table::Assembly, {0, 0, 0, 0, 0, 0, 0, 0, 0, metadata_.text("Fake"), 0});
  layout.regions.push_back({kHeap + 32, kHeap + 32, Generation::Gen2});
  layout.hasFinalizationQueues = true;
  layout.freeMethodTable = addMethodTable({.flags = kHasComponents | 1, .baseSize = kSmallestObject}, {});
  objectType = defineClass("System", "Object", {});
  stringType =
      addMethodTable({.description = {.token = metadata_.addType("System", "String"), .parent = objectType},
                      .flags = kHasComponents | 2,
                      .baseSize = 22},
                     {});
  objectArrayType = defineArray(objectType);
}

Address FakeProcess::defineClass(const std::string& space, const std::string& name,
                                 const std::vector<FieldPlan>& fields, Address parent) {
  if (parent == Address{})
    return define(space, name, fields, {.description = {.parent = objectType}, .baseSize = kObjectOverhead});
  const TypePlan& base = types_.at(parent);
  return define(space, name, fields,
                {.description = {.parent = parent}, .slots = base.slots, .baseSize = base.baseSize});
}

Address FakeProcess::defineStruct(const std::string& name, const std::vector<FieldPlan>& fields) {
  return define("", name, fields,
                {.description = {.parent = objectType}, .flags = kIsStruct, .baseSize = kObjectOverhead});
}

Address FakeProcess::define(const std::string& space, const std::string& name,
                            const std::vector<FieldPlan>& fields, TypePlan plan) {
  plan.description.token = metadata_.addType(space, name);
  std::uint32_t statics = 0;
  for (const FieldPlan& field : fields) {
    const metadata::Token token = metadata_.addField(field.name, {raw(field.type)});
    if (field.isStatic) {
      plan.fields.push_back({token, statics++ * 8, raw(field.type), RuntimeField::Storage::Static});
      continue;
    }
    plan.fields.push_back({token, plan.baseSize - kObjectOverhead, raw(field.type)});
    if (field.type == metadata::ElementType::Object) plan.slots.push_back(plan.fields.back().offset);
    plan.baseSize += 8;
  }
  plan.baseSize = std::max(plan.baseSize, kSmallestObject);
  if (statics != 0) plan.staticBase = allocate(objectArrayType, statics) + 16;

  std::vector<std::uint64_t> map = {plan.slots.size()};
  for (const std::uint32_t slot : plan.slots)
    map.insert(map.end(), {slot + 8, std::uint64_t{8} - plan.baseSize});
  if (!plan.slots.empty()) plan.flags |= kHasReferences;
  return addMethodTable(std::move(plan), map);
}

Address FakeProcess::defineArray(Address element) {
  const TypePlan& item = types_.at(element);
  TypePlan plan{
      .description = {.shape = RuntimeType::Shape::Vector, .parent = objectType, .arguments = {element}},
      .flags = kHasComponents | kIsVector | kHasReferences,
      .baseSize = kSmallestObject};
  if ((item.flags & kIsStruct) == 0) {
    plan.flags |= 8;
    return addMethodTable(std::move(plan), {1, 16, -std::uint64_t{kSmallestObject}});
  }
  const std::uint32_t size = item.baseSize - kObjectOverhead;
  std::vector<std::uint64_t> map = {-item.slots.size(), 16 + item.slots.at(0)};
  for (std::size_t slot = 0; slot < item.slots.size(); ++slot) {
    const std::uint64_t next = slot + 1 < item.slots.size() ? item.slots[slot + 1] : size + item.slots[0];
    map.push_back((next - item.slots[slot] - 8) << 32 | 1);
  }
  plan.flags |= size;
  return addMethodTable(std::move(plan), map);
}

/// The words of `referenceMap` go downwards from the MethodTable, and a class follows it.
Address FakeProcess::addMethodTable(TypePlan plan, const std::vector<std::uint64_t>& referenceMap) {
  const Address methodTable = kTypeData + typeData.size() + referenceMap.size() * 8;
  const Address eeClass = methodTable + 64;
  typeData.resize(eeClass + 24 - kTypeData);
  for (std::size_t word = 0; word < referenceMap.size(); ++word)
    write(methodTable - 8 * (word + 1), referenceMap[word]);
  write(methodTable, plan.flags);
  write(methodTable + 4, plan.baseSize);
  write(methodTable + 40, eeClass);
  write(eeClass + 16, methodTable);
  plan.description.module = kFakeModule;
  types_[methodTable] = std::move(plan);
  return methodTable;
}

Address FakeProcess::allocate(Address type, std::uint32_t length) {
  const TypePlan& plan = types_.at(type);
  const Address object = layout.regions.back().end;
  write(object, type);
  write(object + 8, length);
  layout.regions.back().end = object + (plan.baseSize + length * (plan.flags & 0xffff) + 7) / 8 * 8;
  return object;
}

Address FakeProcess::allocateString(std::u16string_view text) {
  const Address string = allocate(stringType, text.size());
  std::memcpy(bytesAt(string + 12), text.data(), text.size() * 2);
  return string;
}

void FakeProcess::leaveHole(std::uint64_t size) {
  Address& end = layout.regions.back().end;
  layout.allocationContexts.push_back({end, end + size});
  end = end + size + kSmallestObject;
}

void FakeProcess::startRegion(Generation generation, std::uint64_t gap) {
  const Address start = layout.regions.back().end + gap;
  layout.regions.push_back({start, start, generation});
}

std::byte* FakeProcess::bytesAt(Address address) {
  return address >= kHeap ? &heap.at(address - kHeap) : &typeData.at(address - kTypeData);
}

std::vector<MemoryRange> FakeProcess::ranges() const {
  return {{kTypeData, typeData}, {kHeap, heap}};
}

Snapshot FakeProcess::capture(const CaptureOptions& options) {
  return capture(Memory(ranges()), options);
}

Snapshot FakeProcess::capture(const Memory& memory, const CaptureOptions& options) {
  Snapshot snapshot;
  Capture(memory, *this, snapshot).walk(layout, options);
  return snapshot;
}

Snapshot FakeProcess::captureThroughFile(CaptureOptions options) {
  const Descriptor file(memfd_create("dump", MFD_CLOEXEC));
  const Values values = options.keepValues ? Values::Keep : Values::Omit;
  DumpWriter writer(file.get(), values);
  Snapshot snapshot;
  options.drain = [&] {
    mostReferencesHeld = std::max(mostReferencesHeld, snapshot.objects.targets.size());
    writer.drain(snapshot);
  };
  const Memory memory(ranges());
  Capture(memory, *this, snapshot).walk(layout, options);
  writer.finish(snapshot);
  return readDump(std::make_shared<MappedFile>(file.get(), "dump"), values);
}

std::vector<RuntimeModule> FakeProcess::modules() {
  builtMetadata_ = metadata_.build();
  return {{.address = kFakeModule, .metadata = asBytes(builtMetadata_)}};
}

std::vector<Address> FakeProcess::typesOf(Address /*module*/) {
  std::vector<Address> listed;
  for (const auto& [methodTable, plan] : types_) listed.push_back(methodTable);
  return listed;
}

std::optional<RuntimeType> FakeProcess::type(Address handle) {
  const auto found = types_.find(handle);
  return found != types_.end() ? std::optional(found->second.description) : std::nullopt;
}

}  // namespace gcdump
