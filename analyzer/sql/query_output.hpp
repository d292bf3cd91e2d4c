#pragma once

#include <functional>
#include <string_view>

#include "analyzer/report/format.hpp"
#include "analyzer/sql/database.hpp"

namespace gcdump {

using TextSink = std::function<void(std::string_view)>;

/// Writes a statement's rows as text, JSON or CSV, a batch at a time, so that any number of them fits in
/// memory.
void writeRows(Statement& statement, Format format, const Style& style, const TextSink& write);

}  // namespace gcdump
