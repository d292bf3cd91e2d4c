#pragma once

#include "analyzer/graph/heap.hpp"
#include "analyzer/report/format.hpp"

namespace gcdump {

/// Live objects and bytes per type, largest first. Text and Markdown list the `top` types, or all for 0.
std::string statReport(const Heap& heap, std::size_t top, Format format, const Style& style);

}  // namespace gcdump
