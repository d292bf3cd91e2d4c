#include "analyzer/sql/virtual_table.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include "analyzer/sql/lookup_plan.hpp"

namespace gcdump {
namespace {

struct TableHandle : sqlite3_vtab {
  const VirtualTable* table = nullptr;
};

struct CursorHandle : sqlite3_vtab_cursor {
  std::unique_ptr<RowCursor> rows;
  bool hasRow = false;
};

const VirtualTable& tableOf(sqlite3_vtab* handle) {
  return *static_cast<TableHandle*>(handle)->table;
}

CursorHandle& cursorOf(sqlite3_vtab_cursor* handle) {
  return *static_cast<CursorHandle*>(handle);
}

/// No exception may pass through SQLite, so it travels as the table's error message.
template <class Work>
int guarded(sqlite3_vtab* handle, Work&& work) noexcept {
  try {
    work();
    return SQLITE_OK;
  } catch (const std::exception& failure) {
    sqlite3_free(handle->zErrMsg);
    handle->zErrMsg = sqlite3_mprintf("%s", failure.what());
    return SQLITE_ERROR;
  }
}

struct ResultSetter {
  sqlite3_context* context;

  void operator()(std::monostate /*null*/) const { sqlite3_result_null(context); }
  void operator()(std::int64_t value) const { sqlite3_result_int64(context, value); }
  void operator()(double value) const { sqlite3_result_double(context, value); }
  void operator()(std::string_view value) const {
    sqlite3_result_text64(context, value.empty() ? "" : value.data(), value.size(), SQLITE_STATIC,
                          SQLITE_UTF8);
  }
};

int connectTable(sqlite3* database, void* definition, int /*argc*/, const char* const* /*argv*/,
                 sqlite3_vtab** handle, char** /*error*/) noexcept {
  const auto* table = static_cast<const VirtualTable*>(definition);
  const int status = sqlite3_declare_vtab(database, ("CREATE TABLE x" + columnList(table->columns)).c_str());
  if (status != SQLITE_OK) return status;
  *handle = new (std::nothrow) TableHandle{{}, table};
  return *handle != nullptr ? SQLITE_OK : SQLITE_NOMEM;
}

/// Were this the same function as connectTable, SQLite would list each module as a table of its own.
int createVirtualTable(sqlite3* database, void* definition, int argc, const char* const* argv,
                       sqlite3_vtab** handle, char** error) noexcept {
  return connectTable(database, definition, argc, argv, handle, error);
}

int disconnectTable(sqlite3_vtab* handle) {
  delete static_cast<TableHandle*>(handle);
  return SQLITE_OK;
}

int bestIndex(sqlite3_vtab* handle, sqlite3_index_info* info) {
  return guarded(handle, [&] { planLookup(tableOf(handle), *info); });
}

int openCursor(sqlite3_vtab* handle, sqlite3_vtab_cursor** cursor) {
  return guarded(handle, [&] { *cursor = new CursorHandle{{}, tableOf(handle).open()}; });
}

int closeCursor(sqlite3_vtab_cursor* handle) {
  delete &cursorOf(handle);
  return SQLITE_OK;
}

int filterRows(sqlite3_vtab_cursor* handle, int /*planNumber*/, const char* plan, int count,
               sqlite3_value** arguments) {
  return guarded(handle->pVtab, [&] {
    CursorHandle& cursor = cursorOf(handle);
    const auto request = requestFor(tableOf(handle->pVtab), plan, std::span(arguments, count));
    if (request) cursor.rows->start(*request);
    cursor.hasRow = request && cursor.rows->next();
  });
}

int nextRow(sqlite3_vtab_cursor* handle) {
  return guarded(handle->pVtab, [&] { cursorOf(handle).hasRow = cursorOf(handle).rows->next(); });
}

int isPastEnd(sqlite3_vtab_cursor* handle) {
  return cursorOf(handle).hasRow ? 0 : 1;
}

int readColumn(sqlite3_vtab_cursor* handle, sqlite3_context* context, int column) {
  return guarded(handle->pVtab,
                 [&] { std::visit(ResultSetter{context}, cursorOf(handle).rows->value(column)); });
}

int readRowId(sqlite3_vtab_cursor* handle, sqlite3_int64* rowId) {
  *rowId = cursorOf(handle).rows->rowId();
  return SQLITE_OK;
}

constexpr sqlite3_module kReadOnlyModule = {
    .xCreate = createVirtualTable,
    .xConnect = connectTable,
    .xBestIndex = bestIndex,
    .xDisconnect = disconnectTable,
    .xDestroy = disconnectTable,
    .xOpen = openCursor,
    .xClose = closeCursor,
    .xFilter = filterRows,
    .xNext = nextRow,
    .xEof = isPastEnd,
    .xColumn = readColumn,
    .xRowid = readRowId,
};

}  // namespace

std::string columnList(const std::vector<SqlColumn>& columns) {
  std::string list;
  for (const SqlColumn& column : columns) {
    list += fmt::format("{}{} {}", list.empty() ? "(" : ", ", column.name, column.type);
  }
  return list + ")";
}

bool ColumnFilter::admits(const std::string& value) const {
  if (match == Match::Like) return sqlite3_strlike(text.c_str(), value.c_str(), 0) == 0;
  if (match == Match::Glob) return sqlite3_strglob(text.c_str(), value.c_str()) == 0;
  return match == Match::Any || value == text;
}

void addVirtualTable(const Database& database, const std::string& schema, VirtualTable table) {
  const std::string module = fmt::format("{}_{}", schema, table.name);
  const std::string creation = fmt::format("CREATE VIRTUAL TABLE {}.{} USING {}", schema, table.name, module);
  sqlite3_create_module_v2(database.handle(), module.c_str(), &kReadOnlyModule,
                           new VirtualTable(std::move(table)),
                           [](void* owned) { delete static_cast<VirtualTable*>(owned); });
  database.execute(creation);
}

}  // namespace gcdump
