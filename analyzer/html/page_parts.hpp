// The data behind each section of a heap's page, named as in page/src/data.d.ts.
#pragma once

#include "analyzer/history/series.hpp"
#include "analyzer/html/page.hpp"

namespace gcdump {

/// "holdings"
nlohmann::json iciclePart(const Series& series);
/// "types", "omittedTypes" and "growingTypes"
nlohmann::json typesPart(const Series& series);
/// "generations" and "cellBytes"
nlohmann::json generationsPart(const Heap& heap);

}  // namespace gcdump
