// Reads the tables of a TOML file strictly, and the patterns among them.
#pragma once

#include <toml++/toml.h>

#include "analyzer/patterns/pattern.hpp"

namespace gcdump {

using Words = std::vector<std::string>;

/// Each of these throws an Error with the file, the line and the mistake.
toml::table parseToml(std::string_view text, const std::string& path);
[[noreturn]] void refuseAt(const toml::source_region& source, const std::string& problem);
/// In any letter case.
std::size_t indexAmong(const Words& known, std::string_view word, const toml::source_region& source,
                       std::string_view noun);

/// One table, which may have only the given keys.
class SettingsTable {
 public:
  using Parser = std::uint64_t (*)(std::string_view text, std::string_view subject);

  SettingsTable(const toml::node& node, std::string_view name, const Words& keys,
                std::string_view noun = "key");

  const toml::node* find(std::string_view key) const { return table_->get(key); }
  std::string text(std::string_view key, std::string fallback = "") const;
  /// Takes one text for a list of one.
  Words texts(std::string_view key) const;
  bool flag(std::string_view key) const;
  /// The index of the key's value, or 0 without the key.
  std::size_t choice(std::string_view key, const Words& words) const;
  /// A whole number, or a text that `parse` reads.
  std::uint64_t amount(std::string_view key, Parser parse, std::uint64_t fallback = 0) const;
  /// Takes `[name]` for a single `[[name]]`.
  std::vector<const toml::node*> all(std::string_view name) const;

 private:
  const toml::table* table_;
};

/// The `[[pattern]]` rows. `rules` are the names that they may give, or empty for any.
std::vector<Pattern> patternsIn(const SettingsTable& file, const Words& rules);

}  // namespace gcdump
