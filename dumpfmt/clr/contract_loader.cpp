#include "dumpfmt/clr/contract_loader.hpp"

#include <algorithm>

#include "dumpfmt/clr/link_guard.hpp"
#include "dumpfmt/clr/method_table.hpp"

namespace gcdump {
namespace {

constexpr std::uint32_t kIsEmitted = 0x40;
/// A hash table's array starts with its length and a link to its successor during a resize. From .NET 9 on
/// the chains' end marker follows, which reads as an empty bucket.
constexpr std::uint64_t kBucketHeaderWords = 2;
constexpr std::uint64_t kEndOfChain = 1, kEntryFlags = 1, kTypeDescTag = 2;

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
  RuntimeModule described{.address = module, .isCollectible = isCollectible(module)};
  descriptor_.isNet8() ? findNet8Contents(described) : findContents(described);
  std::ranges::replace(described.path, static_cast<char>(separator_), '/');
  return described;
}

void ContractLoader::findContents(RuntimeModule& module) const {
  const Address saved = member(module.address, "Module", "DynamicMetadata");
  const auto size = memory_.read<std::uint32_t>(saved + descriptor_.offset("DynamicMetadata", "Size"));
  const auto flags = memory_.read<std::uint32_t>(module.address + descriptor_.offset("Module", "Flags"));
  module.isDynamic = (flags & kIsEmitted) != 0;
  module.image = member(module.address, "Module", "Base");
  module.metadata = memory_.view(saved + descriptor_.offset("DynamicMetadata", "Data"), size);
  module.path = memory_.utf16(member(module.address, "Module", "Path"));
}

void ContractLoader::findNet8Contents(RuntimeModule& module) const {
  const Address assembly = memory_.pointer(module.address + moduleAssembly_);
  module.isDynamic = memory_.read<std::uint8_t>(assembly + descriptor_.offset("Assembly", "IsDynamic")) != 0;
  if (module.isDynamic) {
    const Address buffer = member(module.address, "ReflectionModule", "DynamicMetadata");
    module.metadata = memory_.view(member(buffer, "SBuffer", "Data"), memory_.read<std::uint32_t>(buffer));
    return;
  }
  const Address file = member(member(module.address, "Module", "PEAssembly"), "PEAssembly", "PEImage");
  module.image = member(member(file, "PEImage", "LoadedImageLayout"), "PEImageLayout", "Base");
  module.path = memory_.utf16(member(file, "PEImage", "Path"));
}

Address ContractLoader::member(Address record, const char* type, const char* field) const {
  return memory_.pointer(record + descriptor_.offset(type, field));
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
    const Address first = buckets + kBucketHeaderWords * kPointerSize;
    const auto count = memory_.read<std::uint32_t>(buckets) + (raw(memory_.pointer(first)) & kEndOfChain);
    for (Address entry : memory_.array<Address>(first, count)) {
      for (; (raw(entry) & kEndOfChain) == 0 && guard.enters(entry);
           entry = memory_.pointer(entry + entryNext_)) {
        const auto handle = memory_.read<std::uint64_t>(entry + entryValue_) & ~kEntryFlags;
        if ((handle & kTypeDescTag) == 0) types.push_back(Address{handle});
      }
    }
  }
}

}  // namespace gcdump
