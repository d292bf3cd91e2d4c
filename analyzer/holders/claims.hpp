// Settles, before any search, the holders of the objects for which the route would otherwise matter.
#pragma once

#include <unordered_map>

#include "analyzer/graph/heap.hpp"

namespace gcdump {

struct Claims {
  struct Claim {
    /// kNone for a singleton of Microsoft's or Autofac's container of services.
    FieldId field = kNone<FieldId>;
    RootId root = kNone<RootId>;  ///< Of a static field.
  };

  BitSet<ObjectId> isClaimed;
  /// The singletons, and each collection that several fields refer to, with the best of those fields.
  std::unordered_map<ObjectId, Claim> claims;

  static Claims of(const Heap& heap);
};

/// Lower is better: the program's before a library's, statics before instance fields, and the compiler's own
/// fields last. Names break ties.
std::tuple<int, std::string_view, std::string_view> rankOfField(const Heap& heap, FieldId field,
                                                                bool isStatic);

/// The limit that an object declares, itself or through its options, or 0.
std::uint64_t declaredLimitOf(const Snapshot& snapshot, ObjectId object);

}  // namespace gcdump
