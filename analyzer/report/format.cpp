#include "analyzer/report/format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "dumpfmt/base/error.hpp"

namespace gcdump {

Format formatNamed(std::string_view name) {
  constexpr std::array<std::string_view, 5> kNames = {"text", "json", "csv", "markdown", "html"};
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) throw Error(fmt::format("there is no format '{}'", name));
  return static_cast<Format>(found - kNames.begin());
}

std::string Style::paint(std::string_view code, std::string_view text) const {
  return hasColour ? fmt::format("\033[{}m{}\033[0m", code, text) : std::string(text);
}

}  // namespace gcdump
