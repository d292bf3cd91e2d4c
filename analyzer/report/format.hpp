#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gcdump {

enum class Format : std::uint8_t { Text, Json, Csv, Markdown, Html };

/// Throws for a name other than "text", "json", "csv", "markdown" and "html".
Format formatNamed(std::string_view name);

/// Emphasis in text reports. Without colour, each function returns its argument.
struct Style {
  bool hasColour = false;

  std::string bold(std::string_view text) const { return paint("1", text); }
  std::string dim(std::string_view text) const { return paint("2", text); }
  std::string red(std::string_view text) const { return paint("1;31", text); }
  std::string yellow(std::string_view text) const { return paint("1;33", text); }

 private:
  std::string paint(std::string_view code, std::string_view text) const;
};

}  // namespace gcdump
