#pragma once

#include "analyzer/graph/retention_path.hpp"
#include "analyzer/holders/shape_tree.hpp"

namespace gcdump {

/// From the root down to `shape`.
std::vector<ShapeId> shapesAbove(const ShapeTree& tree, ShapeId shape);

/// The path that all objects of a shape have, with `[*]` for indices and the number of objects at each step.
RetentionPath shapePath(const Heap& heap, ShapeId shape);

}  // namespace gcdump
