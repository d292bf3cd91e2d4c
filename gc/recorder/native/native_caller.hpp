// The managed code that has called into native code, found without unwinding that.
#pragma once

#include <span>

#include "dumpfmt/clr/contract_descriptor.hpp"
#include "gc/interface/interface.hpp"

namespace gcdump {

/// A thread that leaves managed code notes where in a frame of the runtime's. From there on, frame pointers
/// lead up the stack.
class NativeCaller {
 public:
  /// Throws for a runtime that does not describe those frames.
  NativeCaller(gcapi::ExecutionEngine& runtime, const ContractDescriptor& descriptor);

  /// Fills in the calling thread's return addresses, innermost first, and returns how many. None where the
  /// runtime itself has called. It takes no lock.
  std::size_t capture(std::span<Address> stack) const;

 private:
  gcapi::ExecutionEngine& runtime_;
  std::uint64_t newestFrame_;
  std::uint64_t frameSize_;
  std::uint64_t returnAddress_;
  std::uint64_t framePointer_;
  std::uint64_t kindOfCall_;
};

}  // namespace gcdump
