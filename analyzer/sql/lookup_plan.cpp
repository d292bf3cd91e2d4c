#include "analyzer/sql/lookup_plan.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <cmath>

#include "dumpfmt/base/error.hpp"

namespace gcdump {
namespace {

/// The sign that follows a column's name in a plan. Strict bounds are widened to inclusive ones.
enum class Sign : char {
  None = 0,
  Equal = '=',
  AtLeast = '>',
  AtMost = '<',
  Like = '%',
  Glob = '*',
  IsNull = '!',
  Ranked = '^',
};

Sign signFor(const SqlColumn& column, int operation) {
  const auto onlyIf = [](bool isServed, Sign sign) { return isServed ? sign : Sign::None; };
  switch (operation) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
      return onlyIf(column.rowsPerValue > 0 || column.takesRanges, Sign::Equal);
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
      return onlyIf(column.takesRanges, Sign::AtLeast);
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
      return onlyIf(column.takesRanges, Sign::AtMost);
    case SQLITE_INDEX_CONSTRAINT_LIKE:
      return onlyIf(column.takesPatterns, Sign::Like);
    case SQLITE_INDEX_CONSTRAINT_GLOB:
      return onlyIf(column.takesPatterns, Sign::Glob);
    case SQLITE_INDEX_CONSTRAINT_ISNULL:
      return onlyIf(column.takesIsNull, Sign::IsNull);
    default:
      return Sign::None;
  }
}

bool servesCollation(const SqlColumn& column, const char* collation) {
  return sqlite3_stricmp(collation, "BINARY") == 0 ||
         (column.type == kCaselessTextType && sqlite3_stricmp(collation, "NOCASE") == 0);
}

/// The rows that are left to visit. Any filter beats a scan, whose rows each pass through SQLite.
double rowsLeft(const SqlColumn& column, Sign sign, double allRows) {
  const auto perValue = static_cast<double>(column.rowsPerValue);
  if (perValue == 0) return allRows / 2;
  if (sign == Sign::Equal) return std::min(perValue, allRows / 8);
  return allRows / 4;
}

std::int64_t saturated(double value) {
  return value >= 0x1p63 ? INT64_MAX : static_cast<std::int64_t>(std::max(value, -1.0));
}

void narrowInteger(const SqlColumn& column, Sign sign, sqlite3_value* argument, ColumnFilter& filter) {
  const int type = sqlite3_value_numeric_type(argument);
  if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
    if (column.type != kAddressType) return;
    throw Error(fmt::format("{} is a number: write it as 0x7f12a4000028, without quotes", column.name));
  }
  const auto rounded = [&](double (*round)(double)) -> std::int64_t {
    if (type == SQLITE_INTEGER) return sqlite3_value_int64(argument);
    return saturated(round(sqlite3_value_double(argument)));
  };
  if (sign != Sign::AtMost) filter.least = std::max(filter.least, rounded(std::ceil));
  if (sign != Sign::AtLeast) filter.most = std::min(filter.most, rounded(std::floor));
}

void narrowText(Sign sign, sqlite3_value* argument, ColumnFilter& filter) {
  using Match = ColumnFilter::Match;
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(argument));
  if (filter.match == Match::Equal) return;
  filter.text.assign(text, sqlite3_value_bytes(argument));
  filter.match = Match::Equal;
  if (sign == Sign::Like) filter.match = Match::Like;
  if (sign == Sign::Glob) filter.match = Match::Glob;
}

}  // namespace

void planLookup(const VirtualTable& table, sqlite3_index_info& info) {
  // A small table is planned like a large one, so that it is looked up rather than scanned too.
  const double allRows = std::max(1e6, static_cast<double>(table.rowCount()));
  double rows = allRows;
  std::string plan;
  int arguments = 0;
  for (int index = 0; index < info.nConstraint; ++index) {
    const auto& constraint = info.aConstraint[index];
    if (constraint.usable == 0 || constraint.iColumn < 0) continue;
    const SqlColumn& column = table.columns[constraint.iColumn];
    const Sign sign = signFor(column, constraint.op);
    if (sign == Sign::None ||
        (sign == Sign::Equal && !servesCollation(column, sqlite3_vtab_collation(&info, index))))
      continue;
    info.aConstraintUsage[index].argvIndex = ++arguments;
    plan += fmt::format("{}{} ", column.name, static_cast<char>(sign));
    rows = std::min(rows, rowsLeft(column, sign, allRows)) * 0.9;
  }
  if (info.nOrderBy == 1 && info.aOrderBy->desc != 0 && info.aOrderBy->iColumn >= 0) {
    const SqlColumn& column = table.columns[info.aOrderBy->iColumn];
    info.orderByConsumed = column.canRank ? 1 : 0;
    if (column.canRank) plan += fmt::format("{}{} ", column.name, static_cast<char>(Sign::Ranked));
  }
  info.estimatedRows = std::llround(rows) + 1;
  info.estimatedCost = rows + 1;
  info.idxStr = sqlite3_mprintf("%s", plan.c_str());
  info.needToFreeIdxStr = 1;
}

std::optional<RowRequest> requestFor(const VirtualTable& table, std::string_view plan,
                                     std::span<sqlite3_value*> arguments) {
  RowRequest request{.filters = std::vector<ColumnFilter>(table.columns.size())};
  for (std::size_t argument = 0; !plan.empty(); ++argument) {
    const std::size_t nameSize = plan.find(' ') - 1;
    const auto column = std::ranges::find(table.columns, plan.substr(0, nameSize), &SqlColumn::name);
    const std::size_t index = column - table.columns.begin();
    const auto sign = static_cast<Sign>(plan[nameSize]);
    plan.remove_prefix(nameSize + 2);

    ColumnFilter& filter = request.filters[index];
    if (sign == Sign::Ranked) {
      request.rankedColumn = index;
    } else if (sign == Sign::IsNull) {
      filter.wantsNull = true;
    } else if (sqlite3_value_type(arguments[argument]) == SQLITE_NULL) {
      return std::nullopt;
    } else if (column->type.starts_with(kTextType)) {
      narrowText(sign, arguments[argument], filter);
    } else {
      narrowInteger(*column, sign, arguments[argument], filter);
    }
    if (filter.least > filter.most) return std::nullopt;
  }
  return request;
}

}  // namespace gcdump
