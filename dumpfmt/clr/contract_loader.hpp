// A runtime's modules and the types that they hold, read through its contract descriptor.
#pragma once

#include "dumpfmt/clr/contract_descriptor.hpp"
#include "dumpfmt/clr/runtime.hpp"

namespace gcdump {

class ContractLoader {
 public:
  /// Both must outlive the loader.
  ContractLoader(const Memory& memory, const ContractDescriptor& descriptor)
      : memory_(memory), descriptor_(descriptor) {}

  std::vector<RuntimeModule> modules() const;
  std::vector<Address> typesOf(Address module) const;
  /// Null unless the module can be unloaded.
  Address collectibleAllocatorOf(Address module) const;

 private:
  std::vector<Address> assemblies() const;
  RuntimeModule describe(Address module) const;
  /// Each finds a module's image and path, or its metadata if it was emitted.
  void findContents(RuntimeModule& module) const;
  void findNet8Contents(RuntimeModule& module) const;
  Address member(Address record, const char* type, const char* field) const;
  bool isCollectible(Address module) const;
  void addDefinedTypes(Address module, std::vector<Address>& types) const;
  void addInstantiations(Address module, std::vector<Address>& types) const;

  const Memory& memory_;
  const ContractDescriptor& descriptor_;

  const Address appDomain_ = memory_.pointer(Address{descriptor_.global("AppDomain")});
  const std::uint64_t rootAssembly_ = descriptor_.offset("AppDomain", "RootAssembly");
  /// Up to .NET 10 it lists wrappers, each of which starts with a pointer to its assembly.
  const bool listsWrappers_ = descriptor_.findOffset("AppDomain", "DomainAssemblyList").has_value();
  const std::uint64_t assemblyList_ =
      descriptor_.offset("AppDomain", listsWrappers_ ? "DomainAssemblyList" : "AssemblyList");
  const std::uint64_t listCount_ = descriptor_.offset("ArrayListBase", "Count");
  const std::uint64_t listFirstBlock_ = descriptor_.offset("ArrayListBase", "FirstBlock");
  const std::uint64_t blockNext_ = descriptor_.offset("ArrayListBlock", "Next");
  const std::uint64_t blockSize_ = descriptor_.offset("ArrayListBlock", "Size");
  const std::uint64_t blockItems_ = descriptor_.offset("ArrayListBlock", "ArrayStart");

  const std::uint64_t assemblyModule_ = descriptor_.offset("Assembly", "Module");
  const std::uint64_t assemblyIsCollectible_ = descriptor_.offset("Assembly", "IsCollectible");
  const std::uint64_t moduleAssembly_ = descriptor_.offset("Module", "Assembly");
  const std::uint64_t moduleAllocator_ = descriptor_.offset("Module", "LoaderAllocator");
  const std::uint64_t separator_ = descriptor_.global("DirectorySeparator");

  const std::uint64_t moduleTypeMap_ = descriptor_.offset("Module", "TypeDefToMethodTableMap");
  const std::uint64_t mapItems_ = descriptor_.offset("ModuleLookupMap", "TableData");
  const std::uint64_t mapNext_ = descriptor_.offset("ModuleLookupMap", "Next");
  const std::uint64_t mapCount_ = descriptor_.offset("ModuleLookupMap", "Count");
  const std::uint64_t moduleInstantiations_ = descriptor_.offset("Module", "AvailableTypeParams");
  const std::uint64_t hashBuckets_ = descriptor_.offset("EETypeHashTable", "Buckets");
  const std::uint64_t entryValue_ = descriptor_.offset("EETypeHashTable", "VolatileEntryValue");
  const std::uint64_t entryNext_ = descriptor_.offset("EETypeHashTable", "VolatileEntryNextEntry");
};

}  // namespace gcdump
