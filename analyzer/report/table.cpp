#include "analyzer/report/table.hpp"

#include <fmt/core.h>
#include <utf8cpp/utf8/unchecked.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analyzer/text/escape.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// A longer cell, such as a deeply generic name, juts out rather than widening every row.
constexpr std::size_t kMaxColumnWidth = 100;

std::size_t widthOf(const std::string& printed) {
  return utf8::unchecked::distance(printed.begin(), printed.end());
}

std::string cellText(const Table::Cell& cell, Unit unit, std::string (*escape)(std::string_view)) {
  if (const auto* text = std::get_if<std::string>(&cell.value)) return escape(*text);
  if (const auto* real = std::get_if<double>(&cell.value)) return fmt::format("{}", *real);
  const auto* number = std::get_if<std::int64_t>(&cell.value);
  if (number == nullptr) return "";
  switch (unit) {
    case Unit::Count:
      return formatCount(*number);
    case Unit::Bytes:
      return formatBytes(*number);
    case Unit::CountChange:
      return formatCountChange(*number);
    case Unit::BytesChange:
      return formatBytesChange(*number);
    default:
      return std::to_string(*number);
  }
}

}  // namespace

std::string renderJson(const Json& json) {
  // ASCII only, so that no name can steer the terminal that shows it.
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

std::string Table::text(const Style& style) const {
  std::vector<std::vector<std::string>> lines(rows.size() + 1);
  std::vector<std::size_t> widths(headings.size());
  for (std::size_t line = 0; line < lines.size(); ++line) {
    for (std::size_t column = 0; column < headings.size(); ++column) {
      lines[line].push_back(line == 0 ? printable(headings[column].title)
                                      : cellText(rows[line - 1][column], headings[column].unit, printable));
      if (const std::size_t width = widthOf(lines[line].back()); width <= kMaxColumnWidth)
        widths[column] = std::max(widths[column], width);
    }
  }
  std::string text;
  for (const auto& cells : lines) {
    std::string line;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const bool isLast = column + 1 == cells.size();
      const std::string padding(widths[column] - std::min(widths[column], widthOf(cells[column])), ' ');
      line += headings[column].unit != Unit::Text ? padding + cells[column]
                                                  : cells[column] + (isLast ? "" : padding);
      line += isLast ? "" : "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += (text.empty() ? style.bold(line) : line) + "\n";
  }
  return text;
}

std::string Table::csv() const {
  std::string text;
  for (std::size_t line = 0; line <= rows.size(); ++line) {
    for (std::size_t column = 0; column < headings.size(); ++column) {
      text += column == 0 ? "" : ",";
      text += line == 0 ? csvField(headings[column].key)
                        : cellText(rows[line - 1][column], Unit::Plain, csvField);
    }
    text += "\n";
  }
  return text;
}

std::string Table::markdown() const {
  std::string text = "|";
  std::string rule = "|";
  for (const Heading& heading : headings) {
    text += " " + markdownText(heading.title) + " |";
    rule += heading.unit == Unit::Text ? "---|" : "--:|";
  }
  text += "\n" + rule + "\n";
  for (const auto& row : rows) {
    text += "|";
    for (std::size_t column = 0; column < headings.size(); ++column)
      text += " " + cellText(row[column], headings[column].unit, markdownText) + " |";
    text += "\n";
  }
  return text;
}

Json Table::json() const {
  Json array = Json::array();
  for (const auto& row : rows) {
    Json& object = array.emplace_back(Json::object());
    for (std::size_t column = 0; column < headings.size(); ++column) {
      Json& value = object[headings[column].key];
      std::visit(
          [&]<class T>(const T& content) {
            if constexpr (!std::is_same_v<T, std::monostate>) value = content;
          },
          row[column].value);
    }
  }
  return array;
}

std::string Table::render(Format format, const Style& style) const {
  switch (format) {
    case Format::Json:
      return renderJson(json());
    case Format::Csv:
      return csv();
    case Format::Markdown:
      return markdown();
    default:
      return text(style);
  }
}

}  // namespace gcdump
