#pragma once

#include "analyzer/graph/path_tree.hpp"

namespace gcdump {

/// See DominatorTree::dominators. Takes O(m log n) time on any graph.
Column<ObjectId, ObjectId> immediateDominators(const ObjectTable& objects, const PathTree& paths);

}  // namespace gcdump
