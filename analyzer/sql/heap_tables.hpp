// The tables of one dump's schema, as docs/sql.md describes them.
#pragma once

#include <span>

#include "analyzer/sql/virtual_table.hpp"

namespace gcdump {

class Heap;
class HeapAccess;

VirtualTable objectsTable(HeapAccess& heap);
VirtualTable dominatorsTable(HeapAccess& heap);
VirtualTable finalizationTable(HeapAccess& heap);
VirtualTable referencesTable(HeapAccess& heap);
VirtualTable cardsTable(HeapAccess& heap);

/// A table that is small enough to copy into SQLite.
struct FactTable {
  std::string_view name;
  std::vector<SqlColumn> columns;
  std::vector<std::string_view> indexedColumns;
  /// Runs `insert` for each row. `dumps` ends with the schema's own, after any that it is compared with.
  void (*fill)(std::span<const Heap> dumps, Statement& insert);
};

const std::vector<FactTable>& factTables();

void createTable(const Database& database, std::string_view schema, const FactTable& table);
/// Fills and indexes a table that was created, wholly or not at all.
void fillTable(const Database& database, std::string_view schema, const FactTable& table,
               std::span<const Heap> dumps);

}  // namespace gcdump
