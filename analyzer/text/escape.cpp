#include "analyzer/text/escape.hpp"

#include <fmt/core.h>
#include <utf8cpp/utf8/unchecked.h>

#include <algorithm>
#include <cctype>

namespace gcdump {
namespace {

bool steersTerminals(std::uint32_t point) {
  return point < 0x20 || (point >= 0x7f && point < 0xa0) || point == 0x200e || point == 0x200f ||
         (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069) || point == 0xfffe ||
         point == 0xffff;
}

std::string escapeControls(std::string_view text, bool keepsLineBreaks) {
  std::string safe;
  safe.reserve(text.size());
  for (const auto* next = text.begin(); next != text.end();) {
    const auto* broken = utf8::find_invalid(next, text.end());
    while (next != broken) {
      const auto* start = next;
      const std::uint32_t point = utf8::unchecked::next(next);
      if (!steersTerminals(point) || (point == '\n' && keepsLineBreaks)) {
        safe.append(start, next);
      } else {
        safe += point < 0x80 ? fmt::format("\\x{:02x}", point) : fmt::format("\\u{:04x}", point);
      }
    }
    if (next != text.end()) safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(*next++));
  }
  return safe;
}

std::string enclosed(std::string_view text, char quote, std::string_view escapedQuote) {
  std::string result(1, quote);
  for (const char letter : text) {
    if (letter == quote) {
      result += escapedQuote;
    } else {
      result += letter;
    }
  }
  return result + quote;
}

}  // namespace

std::string printable(std::string_view text) {
  return escapeControls(text, false);
}

std::string printableLines(std::string_view text) {
  return escapeControls(text, true);
}

std::string csvField(std::string_view text) {
  std::string field = printable(text);
  const std::size_t start = field.find_first_not_of(' ');
  if (start != std::string::npos && start == field.find_first_of("=+-@")) field.insert(0, 1, '\'');
  return field.find_first_of(",;\"") == std::string::npos ? field : enclosed(field, '"', "\"\"");
}

std::string markdownText(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text)) {
    if (std::string_view("\\`*_[]<>|&~#!$@:").find(letter) != std::string_view::npos) safe += '\\';
    safe += letter;
  }
  return safe;
}

std::string markdownBlock(std::string_view lines) {
  std::string fence = "```";
  while (lines.find(fence) != std::string_view::npos) fence += fence;
  return fmt::format("{0}text\n{1}{2}{0}\n", fence, printableLines(lines), lines.ends_with('\n') ? "" : "\n");
}

std::string shellWord(std::string_view text) {
  const bool isPlain = !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-./=:,+@").find(static_cast<char>(letter)) != std::string_view::npos;
  });
  return isPlain ? std::string(text) : enclosed(text, '\'', "'\\''");
}

}  // namespace gcdump
