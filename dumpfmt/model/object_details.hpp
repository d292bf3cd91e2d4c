// Facts that only some objects have.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "dumpfmt/base/column.hpp"

namespace gcdump {

/// The few field values that rules need. They are flags, counts and limits, never user data.
enum class FieldFact : std::uint8_t {
  Disposed,   ///< 1, on objects whose own flag says that they were disposed.
  Count,      ///< The number of items in a collection.
  TaskState,  ///< A Task's m_stateFlags.
  Expiry,     ///< The seconds for which a cache entry is valid. 0 for a node that only waits to be reused.
  Limit,      ///< The most that a bounded collection takes, or a cache with these options.
};
inline constexpr std::array kFieldFactNames = {"disposed", "count", "task_state", "expiry", "limit"};

/// Where a stretch of the process's memory lies in ObjectValues::bytes.
struct ValueRange {
  Address start{};
  std::uint64_t size = 0;
  std::uint64_t offset = 0;

  static void describe(auto& table) {
    table.member("start", &ValueRange::start);
    table.member("size", &ValueRange::size);
    table.member("offset", &ValueRange::offset);
  }
};

/// The objects' own bytes: user data, so present only when asked for, and never cached.
struct ObjectValues {
  std::vector<ValueRange> ranges;  ///< In address order.
  Column<std::byte> bytes;

  /// Empty where the bytes are not at hand.
  Bytes read(Address address, std::uint64_t size) const;

  static void describe(auto& archive, auto& self) {
    archive.table("value_ranges", self.ranges);
    describeBytes(archive, self);
  }
  static void describeBytes(auto& archive, auto& self) { archive.column("values.bytes", self.bytes); }
};

struct ObjectDetails {
  std::array<SparseColumn<std::uint32_t>, kFieldFactNames.size()> fieldFacts;
  /// The method that each single-cast delegate calls.
  SparseColumn<MethodId> delegateMethods;
  /// Strings with equal text share a number, counted from 0. A string without a twin is not listed.
  SparseColumn<std::uint32_t> stringGroups;

  const SparseColumn<std::uint32_t>& operator[](FieldFact fact) const { return fieldFacts[raw(fact)]; }
  SparseColumn<std::uint32_t>& operator[](FieldFact fact) { return fieldFacts[raw(fact)]; }

  static void describe(auto& archive, auto& self) {
    for (std::size_t fact = 0; fact < kFieldFactNames.size(); ++fact) {
      archive.sparse(std::string("field_facts.") + kFieldFactNames[fact], self.fieldFacts[fact]);
    }
    archive.sparse("delegates", self.delegateMethods);
    archive.sparse("string_groups", self.stringGroups);
  }
};

}  // namespace gcdump
