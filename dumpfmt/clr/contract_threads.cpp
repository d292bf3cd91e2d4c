#include "dumpfmt/clr/contract_threads.hpp"

namespace gcdump {
namespace {

bool isRunning(const Memory& memory, const ContractDescriptor& descriptor, Address thread) {
  constexpr std::uint32_t kUnstartedOrDead = 0x400 | 0x800;
  if (!descriptor.isNet8())
    return memory.pointer(thread + descriptor.offset("Thread", "RuntimeThreadLocals")) != Address{};
  return (memory.read<std::uint32_t>(thread + descriptor.offset("Thread", "State")) & kUnstartedOrDead) == 0;
}

/// From .NET 10 on, the runtime wraps the collector's record in one of its own.
AllocationContext contextAt(const Memory& memory, const ContractDescriptor& descriptor, Address wrapper) {
  return memory.read<AllocationContext>(wrapper + descriptor.offset("EEAllocContext", "GCAllocationContext"));
}

}  // namespace

std::vector<RuntimeThread> listThreads(const Memory& memory, const ContractDescriptor& descriptor) {
  const Address ids = memory.pointer(Address{descriptor.global("ThinlockThreadIdDispenser")});
  const Address finalizer = memory.pointer(Address{descriptor.global("FinalizerThread")});
  const Address table = memory.pointer(ids + descriptor.offset("IdDispenser", "IdToThread"));
  const auto count = memory.read<std::uint32_t>(ids + descriptor.offset("IdDispenser", "HighestId")) + 1;
  const std::uint64_t threadId = descriptor.offset("Thread", "Id");
  const std::uint64_t threadOsId = descriptor.offset("Thread", "OSId");
  std::vector<RuntimeThread> threads;
  std::uint32_t id = 0;
  // An id that is free has another in its place, instead of a thread.
  for (const Address thread : memory.array<Address>(table, count)) {
    if (id != 0 && memory.read<std::uint32_t>(thread + threadId) == id &&
        isRunning(memory, descriptor, thread))
      threads.push_back({thread, {memory.read<std::uint32_t>(thread + threadOsId), id, thread == finalizer}});
    ++id;
  }
  return threads;
}

std::vector<StoppedThread> readStoppedThreads(const Memory& memory, const ContractDescriptor& descriptor) {
  std::vector<StoppedThread> threads;
  for (const RuntimeThread& thread : listThreads(memory, descriptor)) {
    const auto member = [&](const char* field) {
      return thread.address + descriptor.offset("Thread", field);
    };
    const Address context = descriptor.isNet8()
                                ? member("AllocContext")
                                : memory.pointer(member("RuntimeThreadLocals")) +
                                      descriptor.offset("RuntimeThreadLocals", "AllocContext");
    threads.push_back({.identity = thread,
                       .context = contextAt(memory, descriptor, context),
                       .exception = memory.pointer(memory.pointer(member("LastThrownObject"))),
                       .stackLimit = memory.pointer(member("CachedStackLimit")),
                       .stackBase = memory.pointer(member("CachedStackBase"))});
  }
  return threads;
}

AllocationContext readSharedContext(const Memory& memory, const ContractDescriptor& descriptor) {
  const auto variable = descriptor.findGlobal("GlobalAllocContext");
  return variable ? contextAt(memory, descriptor, Address{*variable}) : AllocationContext{};
}

}  // namespace gcdump
