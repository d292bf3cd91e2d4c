#include "dumpfmt/protocol/quantities.hpp"

#include <cctype>
#include <charconv>
#include <cmath>
#include <span>
#include <string>

#include "dumpfmt/base/error.hpp"

namespace gcdump {
namespace {

struct Unit {
  std::string_view suffix;
  double factor;
};

/// Far above any real duration or size, and safe to add to a clock.
constexpr double kMaxMilliseconds = 1e12;
constexpr double kMaxAmount = 1e18;

std::string lowerCaseWithoutBlanks(std::string_view text) {
  std::string plain;
  for (const unsigned char letter : text) {
    if (std::isspace(letter) == 0) plain += static_cast<char>(std::tolower(letter));
  }
  return plain;
}

/// 0 for anything but a number with one of the units, from 1 to `limit`.
std::uint64_t scaled(std::string_view text, std::span<const Unit> units, double limit) {
  const std::string plain = lowerCaseWithoutBlanks(text);
  double number = 0;
  const char* rest =
      std::from_chars(plain.data(), plain.data() + plain.size(), number, std::chars_format::fixed).ptr;
  for (const Unit& unit : units) {
    const double value = number * unit.factor;
    if (unit.suffix == rest && value >= 1 && value <= limit) return std::llround(value);
  }
  return 0;
}

Error unexpectedValue(std::string_view text, std::string_view subject, std::string_view expected) {
  return Error(std::string(subject) + " takes " + std::string(expected) + ", not '" + std::string(text) +
               "'");
}

std::uint64_t required(std::uint64_t value, std::string_view text, std::string_view subject,
                       std::string_view expected) {
  if (value != 0) return value;
  throw unexpectedValue(text, subject, expected);
}

}  // namespace

std::chrono::milliseconds parseDuration(std::string_view text, std::string_view subject) {
  constexpr Unit kUnits[] = {{"", 1e3},     {"ms", 1},     {"s", 1e3},    {"m", 60e3},
                             {"min", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
  return std::chrono::milliseconds(
      required(scaled(text, kUnits, kMaxMilliseconds), text, subject, "a time such as 30s, 5m or 1h"));
}

std::uint64_t parseSize(std::string_view text, std::string_view subject) {
  constexpr Unit kUnits[] = {{"", 1},     {"b", 1},                                       //
                             {"k", 1e3},  {"kb", 1e3},  {"ki", 0x1p10}, {"kib", 0x1p10},  //
                             {"m", 1e6},  {"mb", 1e6},  {"mi", 0x1p20}, {"mib", 0x1p20},  //
                             {"g", 1e9},  {"gb", 1e9},  {"gi", 0x1p30}, {"gib", 0x1p30},  //
                             {"t", 1e12}, {"tb", 1e12}, {"ti", 0x1p40}, {"tib", 0x1p40}};
  return required(scaled(text, kUnits, kMaxAmount), text, subject, "a size such as 500MB or 2GB");
}

std::uint64_t parsePercent(std::string_view text, std::string_view subject) {
  constexpr Unit kUnits[] = {{"", 1}, {"%", 1}};
  const bool isWhole = text.find('.') == std::string_view::npos;
  return required(isWhole ? scaled(text, kUnits, 99) : 0, text, subject, "a share from 1% to 99%");
}

std::uint64_t parseCount(std::string_view text, std::string_view subject) {
  constexpr Unit kUnits[] = {{"", 1}};
  const bool isWhole = text.find('.') == std::string_view::npos;
  return required(isWhole ? scaled(text, kUnits, kMaxAmount) : 0, text, subject, "a whole number above 0");
}

bool parseFlag(std::string_view text, std::string_view subject) {
  const std::string word = lowerCaseWithoutBlanks(text);
  if (word == "1" || word == "true" || word == "yes" || word == "on") return true;
  if (word == "0" || word == "false" || word == "no" || word == "off") return false;
  throw unexpectedValue(text, subject, "1 or 0");
}

std::string parseEngine(std::string_view text, std::string_view subject) {
  std::string word = lowerCaseWithoutBlanks(text);
  if (word == "stock" || word == "generational" || word == "zero") return word;
  throw unexpectedValue(text, subject, "stock, generational or zero");
}

}  // namespace gcdump
