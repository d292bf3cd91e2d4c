#include "analyzer/sql/store.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <array>

#include "analyzer/sql/heap_access.hpp"

namespace gcdump {
namespace {

constexpr std::array kSchemas = {"a", "b"};

bool isOneOf(const char* name, std::initializer_list<const char*> names) {
  return name != nullptr &&
         std::ranges::any_of(names, [&](const char* each) { return sqlite3_stricmp(each, name) == 0; });
}

bool isAllowed(int action, const char* subject, const char* schema) {
  switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
    case SQLITE_FUNCTION:
      return true;
    case SQLITE_PRAGMA:
      return isOneOf(
          subject, {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "database_list"});
    case SQLITE_CREATE_VIEW:  // Only a temporary view can see into another schema.
    case SQLITE_CREATE_VTABLE:
      return false;
    default:
      // ATTACH, which VACUUM INTO uses too, and transactions name no schema.
      return isOneOf(schema, {"main", "temp"});
  }
}

/// While it exists, the connection does only what a user's query may do.
class UserMode {
 public:
  UserMode(const Database& database, std::atomic<bool>* interrupt) : handle_(database.handle()) {
    constexpr int kStepsBetweenChecks = 10'000;
    sqlite3_set_authorizer(handle_, authorize, nullptr);
    if (interrupt != nullptr)
      sqlite3_progress_handler(handle_, kStepsBetweenChecks, isInterrupted, interrupt);
  }
  UserMode(const UserMode&) = delete;
  UserMode& operator=(const UserMode&) = delete;
  ~UserMode() {
    sqlite3_set_authorizer(handle_, nullptr, nullptr);
    sqlite3_progress_handler(handle_, 0, nullptr, nullptr);
  }

 private:
  static int authorize(void* /*context*/, int action, const char* subject, const char* /*detail*/,
                       const char* schema, const char* /*trigger*/) {
    return isAllowed(action, subject, schema) ? SQLITE_OK : SQLITE_DENY;
  }
  static int isInterrupted(void* flag) { return *static_cast<std::atomic<bool>*>(flag) ? 1 : 0; }

  sqlite3* handle_;
};

std::string whatQueriesMayUse(std::size_t dumpCount) {
  std::string names = "objects, refs, dominators, cards, finalization";
  for (const FactTable& table : factTables()) names += fmt::format(", {}", table.name);
  return fmt::format("{}, in {}", names, dumpCount == 1 ? "schema a" : "schemas a and b");
}

}  // namespace

SqlStore::SqlStore(std::span<const Heap> dumps, std::atomic<bool>* interrupt)
    : dumps_(dumps), interrupt_(interrupt) {
  if (dumps.size() > kSchemas.size()) throw Error("SQL takes one dump or two, as schemas a and b");
  for (std::size_t dump = 0; dump < dumps.size(); ++dump) {
    HeapAccess& heap = *access_.emplace_back(std::make_unique<HeapAccess>(dumps[dump]));
    database_.execute(fmt::format("ATTACH ':memory:' AS {}", kSchemas[dump]));
    for (const auto define :
         {objectsTable, referencesTable, dominatorsTable, cardsTable, finalizationTable}) {
      addVirtualTable(database_, kSchemas[dump], define(heap));
    }
    for (const FactTable& table : factTables()) createTable(database_, kSchemas[dump], table);
  }
}

SqlStore::~SqlStore() = default;

void SqlStore::query(std::string_view statements, const std::function<void(Statement&)>& readRows) {
  fillTablesNamedIn(std::string(statements));
  const UserMode userMode(database_, interrupt_);
  try {
    while (!statements.empty()) {
      Statement statement = database_.prepareNext(statements);
      if (statement.columnCount() > 0) {
        readRows(statement);
      } else if (statement.exists()) {
        statement.step();
      }
    }
  } catch (const Error& failure) {
    const std::string message = failure.what();
    if (message.starts_with("SQL: no such table")) {
      throw Error(fmt::format("{}. The tables are {}", message, whatQueriesMayUse(dumps_.size())));
    }
    if (sqlite3_errcode(database_.handle()) == SQLITE_AUTH) {
      throw Error(message +
                  ". A query can read the dumps and CREATE TEMP tables and views, and nothing else");
    }
    throw;
  }
}

// SQLite's authorizer does not report every table that a query reads: it misses one that is only joined
// through USING. But no query can read a table without spelling its name.
void SqlStore::fillTablesNamedIn(const std::string& statements) {
  for (const FactTable& table : factTables()) {
    if (strcasestr(statements.c_str(), std::string(table.name).c_str()) == nullptr) continue;
    for (std::size_t dump = 0; dump < dumps_.size(); ++dump) {
      if (filled_.contains({dump, table.name})) continue;
      fillTable(database_, kSchemas[dump], table, dumps_.first(dump + 1));
      filled_.emplace(dump, table.name);
    }
  }
}

}  // namespace gcdump
