// The two halves of a virtual table's talk with SQLite's planner.
#pragma once

#include <optional>
#include <span>

#include "analyzer/sql/virtual_table.hpp"

struct sqlite3_index_info;
struct sqlite3_value;

namespace gcdump {

/// Takes up the constraints and the order that the table can serve, and says what that will cost. The plan is
/// a text that EXPLAIN QUERY PLAN shows, such as "address= size> size^". It is empty for a scan.
void planLookup(const VirtualTable& table, sqlite3_index_info& info);

/// Joins a plan with the values of its constraints. Returns nothing if no row can match.
std::optional<RowRequest> requestFor(const VirtualTable& table, std::string_view plan,
                                     std::span<sqlite3_value*> arguments);

}  // namespace gcdump
