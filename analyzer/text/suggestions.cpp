#include "analyzer/text/suggestions.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace gcdump {
namespace {

constexpr std::size_t kMaxSuggestions = 3;

/// Insertions, deletions, changes and swaps of neighbours; `limit + 1` where the lengths alone rule it out.
std::size_t editDistance(std::string_view from, std::string_view to, std::size_t limit) {
  if (std::max(from.size(), to.size()) - std::min(from.size(), to.size()) > limit) return limit + 1;
  const auto same = [&](std::size_t row, std::size_t column) {
    return std::tolower(static_cast<unsigned char>(from[row - 1])) ==
           std::tolower(static_cast<unsigned char>(to[column - 1]));
  };
  std::vector<std::size_t> current(to.size() + 1);
  std::iota(current.begin(), current.end(), 0);
  std::vector<std::size_t> above = current;
  std::vector<std::size_t> twoAbove = current;
  for (std::size_t row = 1; row <= from.size(); ++row) {
    twoAbove.swap(above);
    above.swap(current);
    current[0] = row;
    for (std::size_t column = 1; column <= to.size(); ++column) {
      current[column] = std::min(
          {above[column] + 1, current[column - 1] + 1, above[column - 1] + (same(row, column) ? 0 : 1)});
      if (row > 1 && column > 1 && same(row, column - 1) && same(row - 1, column)) {
        current[column] = std::min(current[column], twoAbove[column - 2] + 1);
      }
    }
  }
  return current.back();
}

}  // namespace

std::string didYouMean(std::string_view typed, const std::vector<std::string>& candidates) {
  const std::size_t limit = std::clamp<std::size_t>(typed.size() / 3, 1, 3);
  std::vector<std::pair<std::size_t, std::string_view>> close;
  for (const std::string_view candidate : candidates) {
    const std::string_view lastPart = candidate.substr(candidate.rfind('.', candidate.find('<')) + 1);
    const std::size_t distance =
        std::min(editDistance(typed, candidate, limit), editDistance(typed, lastPart, limit));
    if (distance <= limit) close.emplace_back(distance, candidate);
  }
  std::ranges::sort(close);
  close.erase(std::unique(close.begin(), close.end()), close.end());
  std::string text;
  for (std::size_t index = 0;
       index < std::min(close.size(), kMaxSuggestions) && close[index].first == close[0].first; ++index) {
    text += index == 0 ? " Did you mean " : " or ";
    text += close[index].second;
  }
  return text.empty() ? text : text + "?";
}

}  // namespace gcdump
