#pragma once

#include <string>

#include "analyzer/graph/heap.hpp"

namespace gcdump {

/// Writes a dump's tables as an ordinary SQLite database with indexes. The file appears whole or not at all.
void exportSqlite(const Heap& heap, const std::string& path);

}  // namespace gcdump
