#include "dumpfmt/sources/dac/static_bases.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kArrayElements = 16;

/// A generic type keeps its number after its virtual slots, behind a pointer to its static FieldDescs.
std::optional<std::uint64_t> genericClassNumber(const Memory& memory, Address methodTable,
                                                std::uint64_t virtualCount) {
  constexpr std::uint64_t kFixedSize = 64;
  constexpr std::uint64_t kSlotsPerChunk = 8;
  constexpr std::uint64_t kMaxOptionalWords = 8;
  const Address start = methodTable + kFixedSize + (virtualCount + kSlotsPerChunk - 1) / kSlotsPerChunk * 8;
  for (std::uint64_t word = 0; word < kMaxOptionalWords; ++word) {
    const Address field = memory.pointer(start + word * 8);
    const bool isStatic = (memory.read<std::uint32_t>(field + 8) >> 24 & 1) != 0;
    if (memory.pointer(field) == methodTable && isStatic)
      return memory.read<std::uint64_t>(start + word * 8 + 8);
  }
  return std::nullopt;
}

/// Generic, collectible and emitted types have their statics in a table of the module's, by this number.
std::optional<std::uint64_t> dynamicClassNumber(const Memory& memory, Address methodTable,
                                                const sos::MethodTableData& data) {
  if (!readInstantiation(memory, methodTable).empty())
    return genericClassNumber(memory, methodTable, data.virtualCount);
  const Address optionalFields = memory.pointer(data.eeClass + 8);
  return memory.read<std::uint32_t>(optionalFields + 16);
}

/// A loader handle is the address of a slot, plus 1, or else an index into the LoaderAllocator's own array.
Address followLoaderHandle(const Memory& memory, Address loaderObject, Address handle) {
  if (handle == Address{}) return {};
  if (raw(handle) % 2 != 0) return memory.pointer(handle - 1);
  const Address slots = memory.pointer(loaderObject + 16);
  return memory.pointer(slots + kArrayElements + (raw(handle) / 2 - 1) * sizeof(Address));
}

Address elementsOf(Address array) {
  return array == Address{} ? array : array + kArrayElements;
}

/// The DAC passes on the table but not its length, which follows it in the record that ends at `classFlags`.
std::uint64_t dynamicClassCount(const Memory& memory, const sos::ModuleStatics& statics) {
  constexpr std::uint64_t kRecordSize = 40;
  for (Address at = statics.classFlags - kRecordSize; at < statics.classFlags; at = at + 8) {
    if (memory.pointer(at) == statics.dynamicClasses) return memory.read<std::uint64_t>(at + 8);
  }
  return 0;
}

Address baseOnNet8(Dac& dac, const DacType& type, const sos::ModuleStatics& statics, bool isPerThread) {
  constexpr std::uint64_t kClassInfoSize = 16;
  const auto data = dac.get<sos::MethodTableData>(sos::kMethodTable, type.methodTable);
  if (!data) return {};
  if (data->hasDynamicStatics == 0) return statics.references;
  if (statics.dynamicClasses == Address{}) return {};

  const Memory& memory = dac.memory();
  const auto number = dynamicClassNumber(memory, type.methodTable, *data);
  if (!number || *number >= dynamicClassCount(memory, statics)) return {};
  const Address storage = memory.pointer(memory.pointer(statics.dynamicClasses + *number * kClassInfoSize));
  if (type.loaderObject != Address{})
    return elementsOf(followLoaderHandle(memory, type.loaderObject, storage));
  return isPerThread ? elementsOf(memory.pointer(storage)) : storage;
}

}  // namespace

Address askStaticBase(Dac& dac, const DacType& type) {
  Address primitives{};
  if (dac.has(sos::kStaticBase))
    return dac.get<Address>(sos::kStaticBase, type.methodTable, &primitives).value_or(Address{});
  sos::ModuleStatics statics{};
  dac.call(sos::kModuleStatics, type.holder, &statics);
  return baseOnNet8(dac, type, statics, false);
}

Address askThreadStaticBase(Dac& dac, const DacType& type, Address thread) {
  if (dac.has(sos::kThreadStaticBase)) {
    if (type.loaderObject != Address{}) return {};  // The DAC crashes on collectible types.
    Address primitives{};
    return dac.get<Address>(sos::kThreadStaticBase, type.methodTable, thread, &primitives)
        .value_or(Address{});
  }
  const auto module = dac.get<sos::ModuleData>(sos::kModule, type.holder);
  if (!module) return {};
  // Where a thread has only generic statics of this module the call fails, having filled in their table.
  sos::ModuleStatics statics{};
  dac.call(sos::kModuleThreadStatics, thread, static_cast<std::uint32_t>(module->index), &statics);
  return baseOnNet8(dac, type, statics, true);
}

}  // namespace gcdump
