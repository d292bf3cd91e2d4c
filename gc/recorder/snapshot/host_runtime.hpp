#pragma once

#include "dumpfmt/clr/runtime_layout.hpp"

namespace gcdump {

/// The runtime of this process.
struct HostRuntime {
  /// `code` is any address in its code.
  HostRuntime(const void* code, int major, const CollectorVariables* variables);

  /// For a child, whose `memory` stands still. Throws an Error if no description fits.
  ContractDescriptor describe(const Memory& memory) const;

  RuntimeInMemory place;
  /// Null for a runtime that describes too little of itself.
  Address contractDescriptor{};
};

}  // namespace gcdump
