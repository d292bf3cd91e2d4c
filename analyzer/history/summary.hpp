// What is kept of a dump for comparing it with others. It is small, and is keyed by names, not ids.
#pragma once

#include <string>
#include <vector>

#include "analyzer/graph/heap.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "analyzer/history/census.hpp"
#include "analyzer/history/native_census.hpp"

namespace gcdump {

/// All types of one name together.
struct TypeSummary {
  std::string name;
  std::uint64_t count = 0;  ///< Live.
  std::uint64_t bytes = 0;
  std::uint64_t deadCount = 0;
  std::uint64_t deadBytes = 0;

  static void describe(auto& table) {
    table.member("name", &TypeSummary::name);
    table.member("count", &TypeSummary::count);
    table.member("bytes", &TypeSummary::bytes);
    table.member("dead_count", &TypeSummary::deadCount);
    table.member("dead_bytes", &TypeSummary::deadBytes);
  }
};

/// The types that have instances, by name.
std::vector<TypeSummary> summarizeTypes(const Heap& heap);

struct Summary {
  Provenance provenance;
  ProcessInfo process;
  Totals totals;
  std::vector<TypeSummary> types;  ///< By name.
  Moment moment;                   ///< Where the source has Fact::Ages.
  Census census;
  Gauges gauges;
  Tallies tallies;
  NativeCensus native;

  /// All zero for a type without instances.
  TypeSummary typeNamed(std::string_view name) const;

  static constexpr const char* kIndexName = "summary";
  static const Summary& of(const Heap& heap);
  static Summary build(const Heap& heap);
  static void describe(auto& archive, auto& self) {
    archive.record("provenance", self.provenance);
    archive.record("process", self.process);
    archive.record("totals", self.totals);
    archive.table("types", self.types);
    archive.record("moment", self.moment);
    Census::describe(archive, self.census);
    archive.record("gauges", self.gauges);
    Tallies::describe(archive, self.tallies);
    NativeCensus::describe(archive, self.native);
  }
};

}  // namespace gcdump
