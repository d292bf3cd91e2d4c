#include "analyzer/sql/type_diff.hpp"

#include "analyzer/sql/database.hpp"

namespace gcdump {

std::vector<TypeChange> diffTypes(std::span<const TypeSummary> before, std::span<const TypeSummary> after) {
  const Database database;
  database.execute("BEGIN; CREATE TABLE types (is_after, name, count, bytes)");
  Statement insert = database.prepare("INSERT INTO types VALUES (?, ?, ?, ?)");
  for (const bool isAfter : {false, true}) {
    for (const TypeSummary& type : isAfter ? after : before) {
      insert.run({sqlInteger(isAfter), type.name, sqlInteger(type.count), sqlInteger(type.bytes)});
    }
  }

  Statement select = database.prepare(R"(
      SELECT name,
             sum(count * NOT is_after), sum(count * is_after),
             sum(bytes * NOT is_after) AS bytes_before, sum(bytes * is_after) AS bytes_after
      FROM types WHERE count > 0 GROUP BY name
      ORDER BY bytes_after - bytes_before DESC, bytes_after DESC, name)");
  const auto figure = [&](int column) {
    return static_cast<std::uint64_t>(std::get<std::int64_t>(select.value(column)));
  };
  std::vector<TypeChange> changes;
  while (select.step()) {
    const std::string name(std::get<std::string_view>(select.value(0)));
    changes.push_back({name, figure(1), figure(2), figure(3), figure(4)});
  }
  return changes;
}

}  // namespace gcdump
