#include "dumpfmt/sources/dac/instantiations.hpp"

#include <algorithm>

#include "dumpfmt/clr/runtime.hpp"

namespace gcdump {
namespace {

/// The runtime's hash tables of types and methods. Their place in a Module changes from version to version,
/// but each one points back at it.
struct LoaderHashTable {
  Address module;
  Address heap;
  Address buckets;
  std::uint32_t entryCount;
};

/// As it is in the table of constructed types. In the other tables `next` is somewhere else.
struct TypeEntry {
  Address type;
  Address next;
};

constexpr std::uint64_t kModuleSize = 1024;
/// The array of buckets starts with its length, the next array and, from .NET 9 on, the chains' end marker.
constexpr std::uint64_t kFirstBucket = 2;

bool isPointer(Address address) {
  return address != Address{} && raw(address) % sizeof(Address) == 0;
}

void addEntries(const Memory& memory, const LoaderHashTable& table, std::vector<Address>& types) {
  const auto length = memory.read<std::uint64_t>(table.buckets);
  // A table that claims more than its buckets can reach is something else.
  if (length > memory.from(table.buckets).size() / sizeof(Address) || table.entryCount > length * 16) return;
  std::uint32_t budget = table.entryCount;
  for (std::uint64_t bucket = kFirstBucket; bucket <= kFirstBucket + length; ++bucket) {
    Address next = memory.pointer(table.buckets + bucket * sizeof(Address));
    for (; isPointer(next) && budget > 0; --budget) {
      const auto entry = memory.read<TypeEntry>(next);
      // The lowest bit is a flag of the table's own, and the next one marks a TypeDesc.
      const Address type{raw(entry.type) & ~std::uint64_t{1}};
      if (isPointer(type) && !readInstantiation(memory, type).empty()) types.push_back(type);
      next = entry.next;
    }
  }
}

}  // namespace

std::vector<Address> findInstantiations(const Memory& memory, Address module) {
  std::vector<Address> types;
  for (std::uint64_t offset = 0; offset < kModuleSize; offset += sizeof(Address)) {
    const auto table = memory.read<LoaderHashTable>(memory.pointer(module + offset));
    if (table.module == module && isPointer(table.buckets)) addEntries(memory, table, types);
  }
  std::ranges::sort(types);
  types.erase(std::unique(types.begin(), types.end()), types.end());
  return types;
}

}  // namespace gcdump
