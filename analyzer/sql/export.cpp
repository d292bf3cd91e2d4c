#include "analyzer/sql/export.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "analyzer/sql/heap_access.hpp"
#include "analyzer/sql/heap_tables.hpp"

namespace gcdump {
namespace {

/// Attaches a file that has no name any more as schema `out`, so that nothing is left if we are killed.
/// SQLite can only open files by name, and so cannot write to an AtomicFile itself.
Descriptor attachScratchFile(const Database& database, const std::string& beside) {
  std::string path = std::filesystem::absolute(beside).string() + ".partial-XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file.isOpen()) throwSystemError("cannot create " + beside);
  const std::unique_ptr<const char, int (*)(const char*)> removesName(path.c_str(), unlink);
  database.prepare("ATTACH ? AS out").run({path});
  // Rows are only appended, so a small cache will do. Each thread that sorts takes as much as main's cache.
  database.execute(R"(
      PRAGMA out.journal_mode = OFF; PRAGMA out.synchronous = OFF; PRAGMA out.page_size = 16384;
      PRAGMA out.cache_size = -8192; PRAGMA main.cache_size = -16384; PRAGMA threads = 4;
      PRAGMA analysis_limit = 100000)");
  return file;
}

/// A table of objects is stored by address, and its type names come through a view rather than in every row.
void copyObjectTable(const Database& database, const VirtualTable& table) {
  std::vector<SqlColumn> stored;
  std::string storedNames;
  std::string shownNames;
  for (const SqlColumn& column : table.columns) {
    const bool isTypeName = column.name == "type";
    shownNames +=
        fmt::format(", {}", isTypeName ? "types.name AS type" : "stored." + std::string(column.name));
    if (isTypeName) continue;
    stored.push_back(column);
    storedNames += fmt::format(", {}", column.name);
  }
  stored.front().type = "INTEGER PRIMARY KEY";
  database.execute(fmt::format(R"(
      CREATE TABLE out.stored_{0} {1};
      INSERT INTO out.stored_{0} SELECT {2} FROM main.{0};
      CREATE VIEW out.{0} AS SELECT {3} FROM stored_{0} AS stored JOIN types USING (type_id);
      CREATE INDEX out.{0}_by_type ON stored_{0} (type_id))",
                               table.name, columnList(stored), storedNames.substr(2), shownNames.substr(2)));
}

void copyTable(const Database& database, const VirtualTable& table) {
  database.execute(fmt::format("CREATE TABLE out.{0} {1}; INSERT INTO out.{0} SELECT * FROM main.{0}",
                               table.name, columnList(table.columns)));
}

/// Piece by piece, so that the database is never all in memory.
void copyFile(const MappedFile& source, const AtomicFile& destination) {
  constexpr std::size_t kPieceBytes = 16 << 20;
  for (Bytes rest = source.bytes(); !rest.empty();) {
    const Bytes piece = rest.first(std::min(rest.size(), kPieceBytes));
    destination.write(piece);
    source.release(piece);
    rest = rest.subspan(piece.size());
  }
}

}  // namespace

void exportSqlite(const Heap& heap, const std::string& path) {
  AtomicFile result(path);
  HeapAccess access(heap);
  const Database database;
  const Descriptor scratch = attachScratchFile(database, path);
  for (const FactTable& table : factTables()) {
    createTable(database, "out", table);
    fillTable(database, "out", table, {&heap, 1});
  }
  for (const VirtualTable& table :
       {objectsTable(access), dominatorsTable(access), finalizationTable(access)}) {
    addVirtualTable(database, "main", table);
    copyObjectTable(database, table);
  }
  for (const VirtualTable& table : {referencesTable(access), cardsTable(access)}) {
    addVirtualTable(database, "main", table);
    copyTable(database, table);
  }
  database.execute(R"(
      CREATE INDEX out.refs_by_source ON refs (source);
      CREATE INDEX out.refs_by_target ON refs (target);
      CREATE INDEX out.dominators_by_dominator ON stored_dominators (dominator);
      CREATE INDEX out.dominators_by_retained ON stored_dominators (retained);
      CREATE INDEX out.cards_by_address ON cards (address);
      ANALYZE out)");
  copyFile(MappedFile(scratch.get(), path), result);
  result.commit();
}

}  // namespace gcdump
