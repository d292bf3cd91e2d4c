#include "dumpfmt/clr/contract_loader.hpp"

#include <algorithm>
#include <unordered_set>

#include "dumpfmt/clr/method_table.hpp"

namespace gcdump {
namespace {

constexpr std::uint32_t kIsEmitted = 0x40;
/// A hash table's array starts with its length, a link to its successor during a resize, and an end marker.
constexpr std::uint64_t kBucketHeaderWords = 3;
constexpr std::uint64_t kEndOfChain = 1, kEntryFlags = 1, kTypeDescTag = 2;

/// Tells when a linked list ends, or in damaged memory, comes back on itself.
class LinkGuard {
 public:
  bool enters(Address node) { return node != Address{} && seen_.insert(node).second; }

 private:
  std::unordered_set<Address> seen_;
};

}  // namespace

std::vector<RuntimeModule> ContractLoader::modules() const {
  std::vector<RuntimeModule> modules;
  LinkGuard guard;
  for (const Address assembly : assemblies()) {
    const Address module = memory_.pointer(assembly + assemblyModule_);
    if (guard.enters(module) && memory_.pointer(module + moduleAssembly_) == assembly) {
      modules.push_back(describe(module));
    }
  }
  return modules;
}

std::vector<Address> ContractLoader::assemblies() const {
  std::vector<Address> assemblies{memory_.pointer(appDomain_ + rootAssembly_)};
  const Address list = appDomain_ + assemblyList_;
  auto left = memory_.read<std::uint32_t>(list + listCount_);
  LinkGuard guard;
  for (Address block = list + listFirstBlock_; guard.enters(block);
       block = memory_.pointer(block + blockNext_)) {
    const auto count = std::min(left, memory_.read<std::uint32_t>(block + blockSize_));
    for (const Address item : memory_.array<Address>(block + blockItems_, count)) {
      assemblies.push_back(listsWrappers_ ? memory_.pointer(item) : item);
    }
    left -= count;
  }
  return assemblies;
}

RuntimeModule ContractLoader::describe(Address module) const {
  const Address saved = memory_.pointer(module + moduleMetadata_);
  return {
      .address = module,
      .image = memory_.pointer(module + moduleBase_),
      .metadata = memory_.view(saved + metadataBytes_, memory_.read<std::uint32_t>(saved + metadataSize_)),
      .path = memory_.utf16(memory_.pointer(module + modulePath_)),
      .isCollectible = isCollectible(module),
      .isDynamic = (memory_.read<std::uint32_t>(module + moduleFlags_) & kIsEmitted) != 0};
}

bool ContractLoader::isCollectible(Address module) const {
  return memory_.read<std::uint8_t>(memory_.pointer(module + moduleAssembly_) + assemblyIsCollectible_) != 0;
}

Address ContractLoader::collectibleAllocatorOf(Address module) const {
  return isCollectible(module) ? memory_.pointer(module + moduleAllocator_) : Address{};
}

std::vector<Address> ContractLoader::typesOf(Address module) const {
  std::vector<Address> types;
  addDefinedTypes(module, types);
  addInstantiations(module, types);
  return types;
}

void ContractLoader::addDefinedTypes(Address module, std::vector<Address>& types) const {
  LinkGuard guard;
  for (Address map = module + moduleTypeMap_; guard.enters(map); map = memory_.pointer(map + mapNext_)) {
    const auto count = memory_.read<std::uint32_t>(map + mapCount_);
    for (const auto entry : memory_.array<std::uint64_t>(memory_.pointer(map + mapItems_), count)) {
      if (entry > kEntryFlags) types.push_back(Address{entry & ~kEntryFlags});
    }
  }
}

void ContractLoader::addInstantiations(Address module, std::vector<Address>& types) const {
  const Address table = memory_.pointer(module + moduleInstantiations_);
  LinkGuard guard;
  Address buckets = memory_.pointer(table + hashBuckets_);
  for (; guard.enters(buckets); buckets = memory_.pointer(buckets + kPointerSize)) {
    const auto count = memory_.read<std::uint32_t>(buckets);
    for (Address entry : memory_.array<Address>(buckets + kBucketHeaderWords * kPointerSize, count)) {
      for (; (raw(entry) & kEndOfChain) == 0 && guard.enters(entry);
           entry = memory_.pointer(entry + entryNext_)) {
        const auto handle = memory_.read<std::uint64_t>(entry + entryValue_) & ~kEntryFlags;
        if ((handle & kTypeDescTag) == 0) types.push_back(Address{handle});
      }
    }
  }
}

}  // namespace gcdump
