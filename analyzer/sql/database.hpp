// SQLite's connections and statements, owned, with failures as Errors.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace gcdump {

/// NULL, an integer, a real or a text. A text is borrowed.
using SqlValue = std::variant<std::monostate, std::int64_t, double, std::string_view>;

/// Any count, id, address or flag as an integer.
template <class T>
SqlValue sqlInteger(T value) {
  return static_cast<std::int64_t>(value);
}

class Statement {
 public:
  explicit Statement(sqlite3_stmt* handle) : handle_(handle) {}

  /// Moves to the next row, if there is one.
  bool step();
  /// Runs a statement that returns no rows, with one value for each parameter.
  void run(std::initializer_list<SqlValue> parameters);

  /// False for text that held only blanks and comments.
  bool exists() const { return handle_ != nullptr; }
  int columnCount() const;
  std::string_view columnName(int column) const;
  /// As its table declares it. Empty for a computed column.
  std::string_view columnType(int column) const;
  /// A text lasts until the next step. A blob reads as text.
  SqlValue value(int column) const;

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* handle) const;
  };
  [[noreturn]] void fail() const;

  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
};

/// A connection for one thread, which cannot load extensions.
class Database {
 public:
  /// An empty database in memory.
  Database();

  sqlite3* handle() const { return handle_.get(); }
  void execute(const std::string& statements) const;
  Statement prepare(std::string_view statement) const { return prepareNext(statement); }
  /// Takes the first statement off `statements`.
  Statement prepareNext(std::string_view& statements) const;

 private:
  struct Close {
    void operator()(sqlite3* handle) const;
  };

  std::unique_ptr<sqlite3, Close> handle_;
};

}  // namespace gcdump
