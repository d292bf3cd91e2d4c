#include "analyzer/shell/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "analyzer/text/caseless.hpp"
#include "analyzer/text/suggestions.hpp"
#include "dumpfmt/base/error.hpp"

namespace gcdump {
namespace {

const ShellFlag& flagNamed(const std::string& word, std::span<const ShellFlag> flags) {
  const std::string_view name = std::string_view(word).substr(word.starts_with("--") ? 1 : 0);
  std::vector<std::string> names;
  for (const ShellFlag& flag : flags) {
    if (equalsIgnoringCase(flag.name, name)) return flag;
    names.emplace_back(flag.name);
  }
  throw Error(fmt::format("unknown flag {}.{}", word, didYouMean(name, names)));
}

}  // namespace

std::vector<std::string> splitWords(std::string_view line) {
  std::vector<std::string> words;
  bool isInWord = false;
  char quote = 0;
  char previous = 0;
  for (const char letter : line) {
    if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0 && previous != ',') {
      isInWord = false;
      continue;
    }
    if (!std::exchange(isInWord, true)) words.emplace_back();
    if (quote != 0 && letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else {
      words.back() += letter;
    }
    previous = letter;
  }
  if (quote != 0) throw Error(fmt::format("the closing {} is missing", quote));
  return words;
}

ShellArguments::ShellArguments(std::span<const std::string> words, std::span<const ShellFlag> flags) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!word->starts_with('-')) {
      operands.push_back(*word);
      continue;
    }
    const ShellFlag& flag = flagNamed(*word, flags);
    std::string& value = values_[flag.name];
    if (flag.valueName.empty()) continue;
    if (++word == words.end())
      throw Error(fmt::format("{0} needs a value: {0} {1}", flag.name, flag.valueName));
    value = *word;
  }
}

std::optional<std::string> ShellArguments::text(std::string_view flag) const {
  const auto found = values_.find(flag);
  return found != values_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::uint64_t> ShellArguments::number(std::string_view flag) const {
  const std::optional<std::string> typed = text(flag);
  if (!typed) return std::nullopt;
  std::string digits = *typed;
  std::erase(digits, ',');
  const bool isHex = digits.starts_with("0x") || digits.starts_with("0X");
  // WinDbg marks decimal numbers with 0n.
  const char* first = digits.data() + (isHex || digits.starts_with("0n") ? 2 : 0);
  const char* last = digits.data() + digits.size();
  std::uint64_t value = 0;
  const auto result = std::from_chars(first, last, value, isHex ? 16 : 10);
  if (result.ec != std::errc{} || result.ptr != last) {
    throw Error(fmt::format("{} takes a decimal number, or hex after 0x, not '{}'", flag, *typed));
  }
  return value;
}

std::uint64_t ShellArguments::limit(std::uint64_t usual) const {
  const std::uint64_t most = number("-limit").value_or(usual);
  return most == 0 ? UINT64_MAX : most;
}

}  // namespace gcdump
