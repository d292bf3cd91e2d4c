#pragma once

#include "analyzer/sql/query_output.hpp"
#include "analyzer/sql/store.hpp"

namespace gcdump {

inline std::string rowsOf(Statement& rows, Format format = Format::Csv) {
  std::string text;
  writeRows(rows, format, {}, [&](std::string_view piece) { text += piece; });
  return text;
}

inline std::string answer(SqlStore& store, const std::string& query, Format format = Format::Csv) {
  std::string text;
  store.query(query, [&](Statement& rows) { text += rowsOf(rows, format); });
  return text;
}

}  // namespace gcdump
