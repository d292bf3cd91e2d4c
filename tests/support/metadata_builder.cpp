#include "tests/support/metadata_builder.hpp"

namespace gcdump {
namespace {

template <class T>
void appendNumber(std::string& bytes, T value) {
  bytes += asText(std::as_bytes(std::span(&value, 1)));
}

}  // namespace

std::uint16_t MetadataBuilder::text(std::string_view value) {
  const std::size_t index = strings_.size();
  strings_.append(value).push_back('\0');
  return index;
}

std::uint16_t MetadataBuilder::blob(const std::vector<std::uint8_t>& value) {
  const std::size_t index = blobs_.size();
  blobs_.append(1, static_cast<char>(value.size())).append(value.begin(), value.end());
  return index;
}

metadata::Token MetadataBuilder::addRow(metadata::Table table, const std::vector<std::uint16_t>& cells) {
  Rows& rows = tables_[table];
  for (const std::uint16_t cell : cells) appendNumber(rows.bytes, cell);
  return makeToken(table, ++rows.count);
}

metadata::Token MetadataBuilder::addType(std::string_view space, std::string_view name) {
  using metadata::Table;
  return addRow(Table::TypeDef,
                {0, 0, text(name), text(space), 0, nextRow(Table::Field), nextRow(Table::MethodDef)});
}

metadata::Token MetadataBuilder::addField(std::string_view name, std::vector<std::uint8_t> type) {
  type.insert(type.begin(), 6);
  return addRow(metadata::Table::Field, {0, text(name), blob(type)});
}

std::string MetadataBuilder::build() const {
  std::uint64_t present = 0;
  std::string counts;
  std::string rows;
  for (const auto& [table, content] : tables_) {
    present |= std::uint64_t{1} << raw(table);
    appendNumber(counts, content.count);
    rows += content.bytes;
  }
  std::string tables(8, '\0');
  appendNumber(tables, present);
  tables += std::string(8, '\0') + counts + rows;

  const std::map<std::string, std::string> streams = {
      {"#~", tables}, {"#Strings", strings_}, {"#Blob", blobs_}};
  constexpr std::size_t kHeaderRoom = 96;
  std::string root = "BSJB" + std::string(14, '\0');
  appendNumber<std::uint16_t>(root, streams.size());
  std::string contents;
  for (const auto& [name, content] : streams) {
    appendNumber<std::uint32_t>(root, kHeaderRoom + contents.size());
    appendNumber<std::uint32_t>(root, content.size());
    root += name + std::string(4 - name.size() % 4, '\0');
    contents += content;
  }
  root.resize(kHeaderRoom);
  return root + contents;
}

}  // namespace gcdump
