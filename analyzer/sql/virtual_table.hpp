// Read-only tables whose rows are computed when a query asks for them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/sql/database.hpp"

namespace gcdump {

/// The declared type of columns that hold addresses, which text output prints in hex.
inline constexpr std::string_view kAddressType = "INTEGER ADDRESS";
inline constexpr std::string_view kIntegerType = "INTEGER";
inline constexpr std::string_view kTextType = "TEXT";
inline constexpr std::string_view kCaselessTextType = "TEXT COLLATE NOCASE";

struct SqlColumn {
  std::string_view name;
  std::string_view type = kIntegerType;
  /// How many rows one value typically has, if the table can look it up. Otherwise 0.
  std::uint64_t rowsPerValue = 0;
  bool takesRanges = false;
  bool takesPatterns = false;  ///< LIKE and GLOB.
  bool takesIsNull = false;
  bool canRank = false;  ///< The table can return its rows by this column, descending.
};

/// "(address INTEGER ADDRESS, size INTEGER)"
std::string columnList(const std::vector<SqlColumn>& columns);

/// What a query demands of one column.
struct ColumnFilter {
  enum class Match : std::uint8_t { Any, Equal, Like, Glob };

  bool wantsNull = false;
  /// Of an integer column, both inclusive.
  std::int64_t least = 0;
  std::int64_t most = INT64_MAX;
  /// Of a text column.
  Match match = Match::Any;
  std::string text;

  bool isBounded() const { return least > 0 || most < INT64_MAX; }
  bool isExact() const { return least == most; }
  bool admits(std::uint64_t value) const {
    return value >= static_cast<std::uint64_t>(least) && value <= static_cast<std::uint64_t>(most);
  }
  bool admits(const std::string& value) const;
};

struct RowRequest {
  std::vector<ColumnFilter> filters;  ///< One for each column.
  std::optional<std::size_t> rankedColumn;
};

/// SQLite tests each row against the query again, so a cursor may return more than a request admits.
class RowCursor {
 public:
  virtual ~RowCursor() = default;
  /// Starts over, before the first row. A join does this once for each outer row.
  virtual void start(const RowRequest& request) = 0;
  virtual bool next() = 0;
  virtual std::int64_t rowId() const = 0;
  /// A text must outlive the query.
  virtual SqlValue value(std::size_t column) = 0;
};

/// No integer column holds a negative value.
struct VirtualTable {
  std::string_view name;
  std::vector<SqlColumn> columns;
  std::function<std::uint64_t()> rowCount;
  std::function<std::unique_ptr<RowCursor>()> open;
};

void addVirtualTable(const Database& database, const std::string& schema, VirtualTable table);

}  // namespace gcdump
