#pragma once

#include "analyzer/growth/shape_tree.hpp"

namespace gcdump {

/// Whether a holder is one of the caches and pools that the runtime and its libraries fill while a program
/// warms up.
bool isFrameworkCache(const Heap& heap, HolderId holder);

/// Whether a shape is the strings in the runtime's own tables. Literals are frozen, so the program interned
/// these.
bool areInternedStrings(const Heap& heap, ShapeId shape);

}  // namespace gcdump
