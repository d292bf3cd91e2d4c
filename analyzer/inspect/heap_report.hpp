#pragma once

#include "analyzer/graph/heap.hpp"
#include "analyzer/report/format.hpp"

namespace gcdump {

/// The collector's state: generations, fragmentation, cards, roots, finalization and memory. Text or JSON.
std::string heapReport(const Heap& heap, Format format, const Style& style);

}  // namespace gcdump
