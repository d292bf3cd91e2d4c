#pragma once

#include <cstdint>

#include "dumpfmt/base/ids.hpp"
#include "gc/interface/interface.hpp"

namespace gcdump {

/// A collector and the runtime that it serves: all that the recorder sees of either.
struct RunningEngine {
  gcapi::ExecutionEngine& runtime;
  gcapi::Collector& collector;
  gcapi::HandleManager& handles;
  /// Only the stock collector has these.
  const CollectorVariables* variables = nullptr;
  /// Only ours have this.
  gcapi::ScanRegisteredFunction scanRegistered = nullptr;
  /// The runtime's built-in collector, which was found at work. It calls the runtime directly, so no hook on
  /// `runtime` hears of it.
  bool isBuiltIn = false;
};

inline Address toAddress(const void* pointer) {
  return Address{reinterpret_cast<std::uintptr_t>(pointer)};
}

template <class T = void>
T* toPointer(Address address) {
  return reinterpret_cast<T*>(raw(address));
}

}  // namespace gcdump
