// A shell command's arguments, in SOS's style: long flags behind one dash, in any order and any case.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gcdump {

struct ShellFlag {
  std::string_view name;       ///< "-type"
  std::string_view valueName;  ///< Empty for a switch.
  std::string_view help;       ///< Empty for a flag that is only there because SOS has it.
};

/// Splits at blanks. Quotes keep them, and so does a comma before one, as in `Dictionary<K, V>`.
std::vector<std::string> splitWords(std::string_view line);

class ShellArguments {
 public:
  /// Throws for a flag that is not among `flags`, or lacks its value.
  ShellArguments(std::span<const std::string> words, std::span<const ShellFlag> flags);

  bool has(std::string_view flag) const { return values_.contains(flag); }
  std::optional<std::string> text(std::string_view flag) const;
  /// Decimal, with or without commas, or hex after 0x.
  std::optional<std::uint64_t> number(std::string_view flag) const;
  /// What -limit says, where 0 lifts the limit as on the command line.
  std::uint64_t limit(std::uint64_t usual) const;

  /// The words that are no flags.
  std::vector<std::string> operands;

 private:
  std::map<std::string_view, std::string> values_;
};

}  // namespace gcdump
