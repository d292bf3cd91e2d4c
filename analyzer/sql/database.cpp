#include "analyzer/sql/database.hpp"

#include <sqlite3.h>

#include "dumpfmt/base/error.hpp"

namespace gcdump {
namespace {

[[noreturn]] void throwSqlError(sqlite3* database) {
  throw Error(std::string("SQL: ") + sqlite3_errmsg(database));
}

struct Binder {
  sqlite3_stmt* statement;
  int position;

  int operator()(std::monostate /*null*/) const { return sqlite3_bind_null(statement, position); }
  int operator()(std::int64_t value) const { return sqlite3_bind_int64(statement, position, value); }
  int operator()(double value) const { return sqlite3_bind_double(statement, position, value); }
  int operator()(std::string_view value) const {
    return sqlite3_bind_text64(statement, position, value.empty() ? "" : value.data(), value.size(),
                               SQLITE_STATIC, SQLITE_UTF8);
  }
};

}  // namespace

void Statement::Finalize::operator()(sqlite3_stmt* handle) const {
  sqlite3_finalize(handle);
}

void Statement::fail() const {
  throwSqlError(sqlite3_db_handle(handle_.get()));
}

bool Statement::step() {
  const int status = sqlite3_step(handle_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) fail();
  return status == SQLITE_ROW;
}

void Statement::run(std::initializer_list<SqlValue> parameters) {
  int position = 0;
  for (const SqlValue& parameter : parameters) {
    if (std::visit(Binder{handle_.get(), ++position}, parameter) != SQLITE_OK) fail();
  }
  step();
  sqlite3_reset(handle_.get());
}

int Statement::columnCount() const {
  return sqlite3_column_count(handle_.get());
}

std::string_view Statement::columnName(int column) const {
  return sqlite3_column_name(handle_.get(), column);
}

std::string_view Statement::columnType(int column) const {
  const char* type = sqlite3_column_decltype(handle_.get(), column);
  return type != nullptr ? type : "";
}

SqlValue Statement::value(int column) const {
  sqlite3_stmt* statement = handle_.get();
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return sqlInteger(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
      return sqlite3_column_double(statement, column);
    default:
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
      return std::string_view(text, sqlite3_column_bytes(statement, column));
  }
}

void Database::Close::operator()(sqlite3* handle) const {
  sqlite3_close_v2(handle);
}

Database::Database() {
  sqlite3* handle = nullptr;
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  const int status = sqlite3_open_v2(":memory:", &handle, flags, nullptr);
  handle_.reset(handle);
  if (status != SQLITE_OK) throwSqlError(handle);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, nullptr);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, nullptr);
}

void Database::execute(const std::string& statements) const {
  if (sqlite3_exec(handle(), statements.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throwSqlError(handle());
  }
}

Statement Database::prepareNext(std::string_view& statements) const {
  sqlite3_stmt* statement = nullptr;
  const char* rest = nullptr;
  const int size = static_cast<int>(statements.size());
  if (sqlite3_prepare_v2(handle(), statements.data(), size, &statement, &rest) != SQLITE_OK) {
    throwSqlError(handle());
  }
  // SQLite stops for good at a NUL byte.
  if (rest == statements.data()) throw Error("SQL: the query contains a NUL byte");
  statements.remove_prefix(rest - statements.data());
  return Statement(statement);
}

}  // namespace gcdump
