#include "dumpfmt/clr/contract_threads.hpp"

#include <algorithm>

#include "dumpfmt/clr/link_guard.hpp"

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

/// From the runtime's table by id. Empty if the dump lacks that.
std::vector<Address> threadsById(const Memory& memory, const ContractDescriptor& descriptor) {
  const Address ids = memory.pointer(Address{descriptor.global("ThinlockThreadIdDispenser")});
  const Address table = memory.pointer(ids + descriptor.offset("IdDispenser", "IdToThread"));
  const auto count = memory.read<std::uint32_t>(ids + descriptor.offset("IdDispenser", "HighestId")) + 1;
  const std::uint64_t threadId = descriptor.offset("Thread", "Id");
  std::vector<Address> threads;
  std::uint32_t id = 0;
  // An id that is free has another in its place, instead of a thread.
  for (const Address thread : memory.array<Address>(table, count)) {
    if (id != 0 && memory.read<std::uint32_t>(thread + threadId) == id) threads.push_back(thread);
    ++id;
  }
  return threads;
}

/// musl's malloc also uses the spare bytes in libraries' pages, which a Heap core leaves out, so the table
/// may be missing. The list of threads is in every core.
std::vector<Address> linkedThreads(const Memory& memory, const ContractDescriptor& descriptor,
                                   Address finalizer) {
  const Address store = memory.pointer(Address{descriptor.global("ThreadStore")});
  const std::uint64_t next = descriptor.offset("Thread", "LinkNext");
  const Address first = memory.pointer(store + descriptor.offset("ThreadStore", "FirstThreadLink"));
  // A link points at the next link, and from .NET 11 on at the next thread.
  for (const std::uint64_t intoThread : {next, std::uint64_t{0}}) {
    std::vector<Address> threads;
    LinkGuard guard;
    for (Address link = first; guard.enters(link); link = memory.pointer(threads.back() + next))
      threads.push_back(Address{raw(link) - intoThread});
    if (std::ranges::count(threads, finalizer) != 0) return threads;
  }
  return {};
}

}  // namespace

std::vector<RuntimeThread> listThreads(const Memory& memory, const ContractDescriptor& descriptor) {
  std::vector<Address> addresses = threadsById(memory, descriptor);
  const Address finalizer = memory.pointer(Address{descriptor.global("FinalizerThread")});
  if (addresses.empty()) addresses = linkedThreads(memory, descriptor, finalizer);
  std::vector<RuntimeThread> threads;
  for (const Address thread : addresses) {
    const auto number = [&](const char* field) {
      return memory.read<std::uint32_t>(thread + descriptor.offset("Thread", field));
    };
    if (isRunning(memory, descriptor, thread))
      threads.push_back({thread, {number("OSId"), number("Id"), thread == finalizer}});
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
