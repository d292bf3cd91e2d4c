// Why an object, or the objects of a type, are alive.
#pragma once

#include "analyzer/graph/retention_path.hpp"

namespace gcdump {

struct RootSearch {
  /// Every distinct holder that must let go, not only the best path.
  bool findsAll = false;
  bool skipsStacks = false;
  std::size_t limit = 10;
};

struct HeldBy {
  /// Empty for the one best path.
  std::string holder;
  RetentionPath path;
};

struct Holders {
  std::vector<HeldBy> paths;  ///< Empty for garbage.
  /// How many more there are than the limit.
  std::size_t omitted = 0;
};

Holders holdersOf(const Heap& heap, ObjectId object, const RootSearch& search);

/// The paths that the live instances of these types have, the commonest first, one for each holder.
Holders holdersOfTypes(const Heap& heap, const std::vector<TypeId>& types, const RootSearch& search);

}  // namespace gcdump
