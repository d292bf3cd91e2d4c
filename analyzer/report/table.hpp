// Rows and columns, written once and rendered in any format.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <variant>
#include <vector>

#include "analyzer/report/format.hpp"

namespace gcdump {

using Json = nlohmann::ordered_json;

/// Indented, with a final line break. Bytes that are no UTF-8 are replaced.
std::string renderJson(const Json& json);

/// How a number reads in text and Markdown. JSON and CSV keep it plain.
enum class Unit : std::uint8_t { Text, Plain, Count, Bytes, CountChange, BytesChange };

struct Table {
  struct Heading {
    std::string key;    ///< In JSON and CSV.
    std::string title;  ///< In text and Markdown.
    Unit unit = Unit::Text;
  };
  struct Cell {
    std::variant<std::monostate, std::int64_t, double, std::string> value;

    Cell() = default;
    Cell(std::integral auto number) : value(static_cast<std::int64_t>(number)) {}  // NOLINT(*-explicit-*)
    Cell(double number) : value(number) {}                                         // NOLINT(*-explicit-*)
    Cell(std::string text) : value(std::move(text)) {}                             // NOLINT(*-explicit-*)
    Cell(const char* text) : value(text) {}                                        // NOLINT(*-explicit-*)
  };

  std::vector<Heading> headings;
  std::vector<std::vector<Cell>> rows;

  /// Each escapes its text for its format.
  std::string text(const Style& style = {}) const;
  std::string csv() const;
  std::string markdown() const;
  /// An array of objects.
  Json json() const;
  /// Any format but Html.
  std::string render(Format format, const Style& style = {}) const;
};

}  // namespace gcdump
