#include "analyzer/text/figures.hpp"

#include <fmt/core.h>

#include <array>

namespace gcdump {
namespace {

std::string withSign(std::int64_t change, std::string (*format)(std::uint64_t)) {
  const auto bits = static_cast<std::uint64_t>(change);
  if (change < 0) return "-" + format(-bits);
  return change > 0 ? "+" + format(bits) : format(0);
}

}  // namespace

std::string formatCount(std::uint64_t count) {
  std::string text = std::to_string(count);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string formatCountChange(std::int64_t change) {
  return withSign(change, formatCount);
}

std::string formatBytes(std::uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  constexpr std::array kUnits = {"kB", "MB", "GB", "TB"};
  double amount = static_cast<double>(bytes) / 1000;
  std::size_t unit = 0;
  for (; amount >= 999.95 && unit + 1 < kUnits.size(); ++unit) amount /= 1000;
  return fmt::format("{:.1f} {}", amount, kUnits[unit]);
}

std::string formatBytesChange(std::int64_t change) {
  return withSign(change, formatBytes);
}

std::string formatDuration(std::uint64_t milliseconds) {
  if (milliseconds < 2000) return fmt::format("{} ms", milliseconds);
  const double seconds = static_cast<double>(milliseconds) / 1000;
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string formatQuantity(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", formatCount(count), noun, count == 1 ? "" : "s");
}

}  // namespace gcdump
