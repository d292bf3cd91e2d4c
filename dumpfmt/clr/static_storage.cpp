#include "dumpfmt/clr/static_storage.hpp"

#include "dumpfmt/clr/method_table.hpp"
#include "dumpfmt/clr/net8_method_table.hpp"

namespace gcdump {
namespace {

/// From .NET 9 on, each type has storage of its own.
class StaticsByType final : public StaticStorage {
 public:
  StaticsByType(const Memory& memory, const ContractDescriptor& descriptor)
      : memory_(memory), descriptor_(descriptor) {}

  void noteThread(Address thread) override {
    const Address data = memory_.pointer(thread + threadLocalData_);
    threads_[thread] = {memory_.pointer(data + ordinaryTls_), memory_.pointer(data + collectibleTls_),
                        memory_.read<std::uint32_t>(data + ordinaryTlsCount_),
                        memory_.read<std::uint32_t>(data + collectibleTlsCount_)};
  }

  bool mayHaveStatics(Address methodTable) const override {
    constexpr std::uint32_t kHasStaticsInfo = 2;
    return (memory_.read<std::uint32_t>(methodTable + typeFlags2_) & kHasStaticsInfo) != 0;
  }

  Address staticBase(Address methodTable) const override {
    if (!mayHaveStatics(methodTable)) return {};
    const Address info = auxiliaryOf(methodTable) - staticsInfoSize_;
    return Address{memory_.read<std::uint64_t>(info + referenceStatics_) & staticsMask_};
  }

  Address threadStaticBase(Address methodTable, Address thread) const override {
    const auto noted = threads_.find(thread);
    if (!mayHaveStatics(methodTable) || noted == threads_.end()) return {};
    const auto index = memory_.read<TlsIndex>(auxiliaryOf(methodTable) - threadStaticsInfoSize_ + tlsIndex_);
    const ThreadStorage& storage = noted->second;
    const std::uint64_t slot = index.slot;
    if (index.kind == TlsIndex::kOrdinary && slot >= unusedTlsSlots_ && slot < storage.ordinaryCount) {
      return memory_.pointer(storage.ordinary + firstElement_ + (slot - unusedTlsSlots_) * kPointerSize);
    }
    if (index.kind == TlsIndex::kCollectible && slot < storage.collectibleCount) {
      return memory_.pointer(memory_.pointer(storage.collectible + slot * kPointerSize));
    }
    return {};
  }

  Address threadStorageSlot(Address thread) const override {
    return memory_.pointer(thread + threadLocalData_) + ordinaryTls_;
  }

 private:
  /// Says where each thread keeps a type's thread statics.
  struct TlsIndex {
    enum Kind : std::uint8_t { kOrdinary, kCollectible };
    std::uint32_t slot : 24, kind : 8;
  };

  /// Read once, when threads are listed. It lies in native thread-local storage, which a forked child's C
  /// library unmaps as soon as the child has run a thread of its own.
  struct ThreadStorage {
    Address ordinary{};     ///< An object[] of bases.
    Address collectible{};  ///< A native array of handles to bases.
    std::uint32_t ordinaryCount = 0;
    std::uint32_t collectibleCount = 0;
  };

  Address auxiliaryOf(Address methodTable) const { return memory_.pointer(methodTable + typeAuxiliary_); }

  const Memory& memory_;
  const ContractDescriptor& descriptor_;
  std::map<Address, ThreadStorage> threads_;

  const std::uint64_t typeFlags2_ = descriptor_.offset("MethodTable", "MTFlags2");
  const std::uint64_t typeAuxiliary_ = descriptor_.offset("MethodTable", "AuxiliaryData");
  const std::uint64_t staticsInfoSize_ = descriptor_.sizeOf("DynamicStaticsInfo");
  const std::uint64_t referenceStatics_ = descriptor_.offset("DynamicStaticsInfo", "GCStatics");
  const std::uint64_t staticsMask_ = descriptor_.global("StaticsPointerMask");
  const std::uint64_t threadStaticsInfoSize_ = descriptor_.sizeOf("ThreadStaticsInfo");
  const std::uint64_t tlsIndex_ = descriptor_.offset("ThreadStaticsInfo", "GCTlsIndex");
  const std::uint64_t threadLocalData_ = descriptor_.offset("Thread", "ThreadLocalDataPtr");
  const std::uint64_t ordinaryTls_ = descriptor_.offset("ThreadLocalData", "NonCollectibleTlsArrayData");
  const std::uint64_t ordinaryTlsCount_ = descriptor_.offset("ThreadLocalData", "NonCollectibleTlsDataCount");
  const std::uint64_t collectibleTls_ = descriptor_.offset("ThreadLocalData", "CollectibleTlsArrayData");
  const std::uint64_t collectibleTlsCount_ = descriptor_.offset("ThreadLocalData", "CollectibleTlsDataCount");
  const std::uint64_t unusedTlsSlots_ = descriptor_.global("NumberOfTlsOffsetsNotUsedInNoncollectibleArray");
  const std::uint64_t firstElement_ = descriptor_.global("PtrArrayOffsetToDataArray");
};

/// .NET 8 has a record for each module, and another for each module and thread. Handles keep it all alive.
class StaticsByModule final : public StaticStorage {
 public:
  StaticsByModule(const Memory& memory, const ContractDescriptor& descriptor)
      : memory_(memory), descriptor_(descriptor) {}

  Address staticBase(Address methodTable) const override {
    const Net8MethodTable type(memory_, methodTable);
    const ModuleStatics statics = staticsOf(type);
    if (type.statics() == Net8MethodTable::Statics::InModule) return statics.shared;
    const Address storage = storageOf(methodTable, statics.numbered);
    return isCollectible(type) ? followLoaderHandle(type, storage) : storage;
  }

  Address threadStaticBase(Address methodTable, Address thread) const override {
    const Net8MethodTable type(memory_, methodTable);
    const auto modules = memory_.read<Table>(thread + threadModules_);
    const std::uint64_t index = staticsOf(type).moduleIndex;
    if (index >= modules.length) return {};
    const auto statics = memory_.read<ThreadStatics>(memory_.pointer(modules.items + index * kPointerSize));
    if (type.statics() == Net8MethodTable::Statics::InModule)
      return elementsOf(memory_.pointer(statics.sharedHandle));
    const Address storage = storageOf(methodTable, statics.numbered);
    return isCollectible(type) ? followLoaderHandle(type, storage) : elementsOf(memory_.pointer(storage));
  }

 private:
  struct Table {
    Address items;
    std::uint64_t length;
  };
  struct ModuleStatics {
    Address assembly;
    Table numbered;
    Address thunks;
    Address shared;
    std::uint64_t moduleIndex;
  };
  struct ThreadStatics {
    Table numbered;
    Address sharedHandle;
  };

  static Address elementsOf(Address array) { return array == Address{} ? array : array + 2 * kPointerSize; }

  ModuleStatics staticsOf(const Net8MethodTable& type) const {
    return memory_.read<ModuleStatics>(memory_.pointer(type.loaderModule() + moduleStatics_));
  }

  bool isCollectible(const Net8MethodTable& type) const {
    const Address assembly = memory_.pointer(type.loaderModule() + moduleAssembly_);
    return memory_.read<std::uint8_t>(assembly + assemblyIsCollectible_) != 0;
  }

  /// A row of the table is a pointer and flags. The first word behind that pointer leads to the references.
  Address storageOf(Address methodTable, const Table& numbered) const {
    const Net8MethodTable type(memory_, methodTable);
    const Address optionalFields = memory_.pointer(classOf(memory_, methodTable) + classOptionalFields_);
    const std::uint64_t number = type.statics() == Net8MethodTable::Statics::Generic
                                     ? type.genericStaticsNumber()
                                     : memory_.read<std::uint32_t>(optionalFields + classNumber_);
    if (number >= numbered.length) return {};
    return memory_.pointer(memory_.pointer(numbered.items + number * 2 * kPointerSize));
  }

  /// A loader handle is the address of a slot, plus 1, or else an index into the managed LoaderAllocator's
  /// array.
  Address followLoaderHandle(const Net8MethodTable& type, Address handle) const {
    if (handle == Address{}) return {};
    if (raw(handle) % 2 != 0) return elementsOf(memory_.pointer(handle - 1));
    const Address allocator = memory_.pointer(type.loaderModule() + moduleAllocator_);
    const Address object = memory_.pointer(memory_.pointer(allocator + allocatorHandle_));
    const Address slots = elementsOf(memory_.pointer(object + 2 * kPointerSize));
    return elementsOf(memory_.pointer(slots + (raw(handle) / 2 - 1) * kPointerSize));
  }

  const Memory& memory_;
  const ContractDescriptor& descriptor_;

  const std::uint64_t moduleStatics_ = descriptor_.offset("Module", "DomainLocalModule");
  const std::uint64_t moduleAssembly_ = descriptor_.offset("Module", "Assembly");
  const std::uint64_t moduleAllocator_ = descriptor_.offset("Module", "LoaderAllocator");
  const std::uint64_t assemblyIsCollectible_ = descriptor_.offset("Assembly", "IsCollectible");
  const std::uint64_t allocatorHandle_ = descriptor_.offset("LoaderAllocator", "ObjectHandle");
  const std::uint64_t classOptionalFields_ = descriptor_.offset("EEClass", "OptionalFields");
  const std::uint64_t classNumber_ = descriptor_.offset("EEClassOptionalFields", "ModuleDynamicId");
  const std::uint64_t threadModules_ = descriptor_.offset("Thread", "ThreadLocalBlock");
};

}  // namespace

std::unique_ptr<StaticStorage> openStaticStorage(const Memory& memory, const ContractDescriptor& descriptor) {
  if (descriptor.isNet8()) return std::make_unique<StaticsByModule>(memory, descriptor);
  return std::make_unique<StaticsByType>(memory, descriptor);
}

}  // namespace gcdump
