#pragma once

#include <string>

#include "analyzer/diagnosis/diagnose.hpp"

namespace gcdump {

/// The report of `diff`, `leaks` and `check` as one self-contained HTML file of under 5 MB. It has names and
/// figures, and never a value from the heap.
std::string renderHtml(const Series& series, const Diagnosis& diagnosis);

}  // namespace gcdump
