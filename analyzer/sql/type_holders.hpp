#pragma once

#include <string>
#include <vector>

#include "analyzer/graph/heap.hpp"

namespace gcdump {

/// The live objects of one type that one holder holds. Each live object counts for one holder.
struct TypeHolder {
  TypeId type{};
  std::string holder;
  /// The type of the objects that have the holder's field. kNone for a root.
  TypeId owner = kNone<TypeId>;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  Address example{};
};

/// Most bytes first.
std::vector<TypeHolder> typeHolders(const Heap& heap);

}  // namespace gcdump
