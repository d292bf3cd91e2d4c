// One or two dumps as the SQL schemas `a` and `b`.
#pragma once

#include <atomic>
#include <set>

#include "analyzer/graph/heap.hpp"
#include "analyzer/sql/heap_tables.hpp"

namespace gcdump {

/// Reads and indexes nothing until a query needs it.
class SqlStore {
 public:
  /// The dumps must outlive the store. A running query fails soon after `interrupt` is set.
  explicit SqlStore(std::span<const Heap> dumps, std::atomic<bool>* interrupt = nullptr);
  SqlStore(const SqlStore&) = delete;
  SqlStore& operator=(const SqlStore&) = delete;
  ~SqlStore();

  /// Runs a user's statements, and hands over each one that has columns for `readRows` to step through. They
  /// may make tables and views of their own in memory, but can change no dump's schema and open no file.
  void query(std::string_view statements, const std::function<void(Statement&)>& readRows);

 private:
  void fillTablesNamedIn(const std::string& statements);

  std::span<const Heap> dumps_;
  std::atomic<bool>* interrupt_;
  std::vector<std::unique_ptr<HeapAccess>> access_;
  std::set<std::pair<std::size_t, std::string_view>> filled_;
  Database database_;
};

}  // namespace gcdump
