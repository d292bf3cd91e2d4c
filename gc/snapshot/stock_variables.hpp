// What the stock collector tells only debuggers.
#pragma once

#include <optional>
#include <vector>

#include "dumpfmt/clr/memory.hpp"
#include "gc/runtime/types.hpp"

namespace gcdump {

class StockVariables {
 public:
  StockVariables(const gcapi::DebuggerVariables& variables, const Memory& memory)
      : variables_(variables), memory_(memory) {}

  /// Of the heaps in use, which under DATAS come and go.
  std::uint32_t heapCount() const;
  bool hasDatas() const;
  /// Nothing if the queues are not laid out as expected.
  std::optional<std::vector<Address>> registeredForFinalization() const;

 private:
  bool isServer() const { return variables_.heaps != nullptr; }
  Address finalizeQueueOf(std::uint32_t heap) const;

  const gcapi::DebuggerVariables& variables_;
  const Memory& memory_;
};

}  // namespace gcdump
