// Addresses of types and code that may be unloaded, and their memory reused, before a snapshot names them.
// Only the kernel can read them safely, even in a child: what has taken their place may be a thread's stack,
// which the C library unmaps when it likes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dumpfmt/base/ids.hpp"
#include "gc/interface/types.hpp"

namespace gcdump {

/// Null until the allocator's caller has stored it, which another thread may be about to do.
inline Address methodTableOf(const gcapi::Object* object) {
  constexpr std::uint64_t kCollectorsMarks = 7;
  return Address{__atomic_load_n(reinterpret_cast<const std::uint64_t*>(object), __ATOMIC_ACQUIRE) &
                 ~kCollectorsMarks};
}

/// A MethodTable, with a digest of its unchanging head: size, token, parent, module and class.
struct TypeLandmark {
  Address methodTable{};
  std::uint64_t digest = 0;

  /// Null for an object whose allocation has not stored its type yet.
  static TypeLandmark of(const gcapi::Object* object);
  bool isNull() const { return methodTable == Address{}; }
  /// Whether the same type is still there.
  bool stillStands() const;

  bool operator==(const TypeLandmark&) const = default;
};

/// The bytes of the call before each return address. 0 where they cannot be read.
std::vector<std::uint64_t> callsBefore(std::span<const Address> returnAddresses);

}  // namespace gcdump
