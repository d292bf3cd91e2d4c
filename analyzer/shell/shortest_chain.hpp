#pragma once

#include <vector>

#include "analyzer/graph/heap.hpp"

namespace gcdump {

/// The objects on a shortest way from `source` to `target`, both included. Empty if there is none.
std::vector<ObjectId> shortestChain(const Heap& heap, ObjectId source, ObjectId target);

}  // namespace gcdump
