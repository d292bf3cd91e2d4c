// A runtime's threads, read through its contract descriptor.
#pragma once

#include "dumpfmt/clr/contract_descriptor.hpp"
#include "dumpfmt/clr/runtime.hpp"

namespace gcdump {

/// Memory that a thread has claimed and not filled yet, with `limit` as the collector stores it.
struct AllocationContext {
  Address pointer{};
  Address limit{};
};

/// What the recorder is told of a thread, and the reader of a dump must look up.
struct StoppedThread {
  RuntimeThread identity;
  AllocationContext context;
  Address exception{};   ///< The one that it is throwing or handling.
  Address stackLimit{};  ///< The stack's lowest address.
  Address stackBase{};
};

/// Those that have started and not ended.
std::vector<RuntimeThread> listThreads(const Memory& memory, const ContractDescriptor& descriptor);
std::vector<StoppedThread> readStoppedThreads(const Memory& memory, const ContractDescriptor& descriptor);

/// The one that all threads share on some machines with one processor. Otherwise it is empty.
AllocationContext readSharedContext(const Memory& memory, const ContractDescriptor& descriptor);

}  // namespace gcdump
