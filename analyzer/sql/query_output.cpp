#include "analyzer/sql/query_output.hpp"

#include <fmt/core.h>

#include <set>

#include "analyzer/report/table.hpp"
#include "analyzer/sql/virtual_table.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kBatchRows = 4096;

/// A repeated name gets a number, since a JSON object keeps one value for each key.
std::vector<Table::Heading> headingsOf(const Statement& statement) {
  std::vector<Table::Heading> headings;
  std::set<std::string> keys;
  for (int column = 0; column < statement.columnCount(); ++column) {
    const std::string name(statement.columnName(column));
    std::string key = name;
    for (int copy = 2; !keys.insert(key).second; ++copy) key = fmt::format("{}_{}", name, copy);
    headings.push_back({key, name});
  }
  return headings;
}

Table::Cell cellOf(const SqlValue& value, bool isHex) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    return isHex ? Table::Cell(fmt::format("{:#x}", *number)) : Table::Cell(*number);
  }
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* text = std::get_if<std::string_view>(&value)) return std::string(*text);
  return {};
}

void addRow(const Statement& statement, Format format, Table& batch) {
  std::vector<Table::Cell>& row = batch.rows.emplace_back();
  for (int column = 0; column < statement.columnCount(); ++column) {
    const bool isHex = format == Format::Text && statement.columnType(column) == kAddressType;
    const auto& cell = row.emplace_back(cellOf(statement.value(column), isHex)).value;
    if (std::holds_alternative<std::int64_t>(cell) || std::holds_alternative<double>(cell)) {
      batch.headings[column].unit = Unit::Plain;
    }
  }
}

/// Takes off what only the first batch begins with, and what only the last ends with.
std::string joinable(std::string text, Format format, bool isFirst, bool isLast) {
  if (!isFirst) text.erase(0, text.find('\n') + 1);
  if (format == Format::Json && !isLast) text.replace(text.rfind("\n]"), std::string::npos, ",\n");
  return text;
}

}  // namespace

void writeRows(Statement& statement, Format format, const Style& style, const TextSink& write) {
  Table batch{headingsOf(statement)};
  bool hasRow = statement.step();
  for (bool isFirst = true; isFirst || hasRow; isFirst = false) {
    batch.rows.clear();
    for (; hasRow && batch.rows.size() < kBatchRows; hasRow = statement.step())
      addRow(statement, format, batch);
    write(joinable(batch.render(format, style), format, isFirst, !hasRow));
  }
}

}  // namespace gcdump
