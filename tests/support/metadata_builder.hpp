// Writes small ECMA-335 metadata for tests.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "dumpfmt/metadata/tables.hpp"

namespace gcdump {

/// Every index is two bytes wide. It knows nothing of the tables' columns, so it shares no mistake with the
/// reader.
class MetadataBuilder {
 public:
  std::uint16_t text(std::string_view value);
  /// At most 127 bytes.
  std::uint16_t blob(const std::vector<std::uint8_t>& value);
  /// A column of four bytes takes two cells, the low half first.
  metadata::Token addRow(metadata::Table table, const std::vector<std::uint16_t>& cells);

  /// The fields and methods added after a type belong to it.
  metadata::Token addType(std::string_view space, std::string_view name);
  /// `type` is the signature without its first byte.
  metadata::Token addField(std::string_view name, std::vector<std::uint8_t> type);

  std::string build() const;

 private:
  std::uint16_t nextRow(metadata::Table table) { return tables_[table].count + 1; }

  struct Rows {
    std::uint32_t count = 0;
    std::string bytes;
  };
  std::map<metadata::Table, Rows> tables_;
  std::string strings_ = std::string(1, '\0');
  std::string blobs_ = std::string(1, '\0');
};

}  // namespace gcdump
