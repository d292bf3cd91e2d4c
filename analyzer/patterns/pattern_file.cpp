#include "analyzer/patterns/pattern_file.hpp"

#include <fmt/format.h>

#include "analyzer/text/caseless.hpp"
#include "analyzer/text/suggestions.hpp"
#include "dumpfmt/base/error.hpp"
#include "dumpfmt/protocol/quantities.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxSettingsBytes = 1'000'000;

std::string placeOf(const toml::source_region& source) {
  return fmt::format("{}:{}", source.path ? *source.path : "", source.begin.line);
}

[[noreturn]] void refuseWord(const Words& known, std::string_view word, const toml::source_region& source,
                             std::string_view noun) {
  const std::string hint = didYouMean(word, known);
  refuseAt(source,
           fmt::format("unknown {} '{}'.{}", noun, word,
                       hint.empty() ? fmt::format(" The choices are {}.", fmt::join(known, ", ")) : hint));
}

Pattern patternIn(const toml::node& node, const Words& rules) {
  Words keys = {"rule",      "says",    "calls",      "holder",       "advice",
                "victim",    "limit",   "usual",      "harmless",     "lifetime",
                "warn_from", "generic", "only_warns", "registration", "package"};
  keys.insert(keys.end(), kAspectNames.begin(), kAspectNames.end());
  const SettingsTable table(node, "pattern", keys);
  Pattern pattern{.rule = table.text("rule"),
                  .says = table.text("says"),
                  .calls = table.text("calls"),
                  .holder = table.text("holder"),
                  .advice = table.text("advice"),
                  .victim = table.text("victim"),
                  .limit = table.amount("limit", parseCount),
                  .usual = table.amount("usual", parseCount),
                  .warnFrom = table.amount("warn_from", parseCount),
                  .isGeneric = table.flag("generic"),
                  .isOnlyWarning = table.flag("only_warns"),
                  .isHarmless = table.flag("harmless"),
                  .isRegistration = table.flag("registration"),
                  .package = table.text("package")};
  if (table.find("lifetime") != nullptr)
    pattern.lifetimeMs = parseDuration(table.text("lifetime"), placeOf(node.source()) + ": lifetime").count();
  for (std::size_t aspect = 0; aspect < kAspectNames.size(); ++aspect) {
    const Words globs = table.texts(kAspectNames[aspect]);
    // A holder is many things at once, so each of those words must hold.
    if (static_cast<Aspect>(aspect) == Aspect::Is) {
      for (const std::string& word : globs) pattern.conditions.push_back({Aspect::Is, {word}});
    } else if (!globs.empty()) {
      pattern.conditions.push_back({static_cast<Aspect>(aspect), globs});
    }
  }
  if (rules.empty()) return pattern;
  if (pattern.conditions.empty())
    refuseAt(node.source(),
             "this pattern would match every holder; give a 'name', 'owner', 'field' or 'member'");
  if (!pattern.rule.empty()) pattern.rule = rules[table.choice("rule", rules)];
  return pattern;
}

}  // namespace

toml::table parseToml(std::string_view text, const std::string& path) {
  if (text.size() > kMaxSettingsBytes) throw Error(path + " is over 1 MB, which is too large for a policy");
  try {
    return toml::parse(text, std::string_view(path));
  } catch (const toml::parse_error& error) {
    refuseAt(error.source(), "this is not TOML in UTF-8. " + std::string(error.description()));
  }
}

void refuseAt(const toml::source_region& source, const std::string& problem) {
  throw Error(placeOf(source) + ": " + problem);
}

std::size_t indexAmong(const Words& known, std::string_view word, const toml::source_region& source,
                       std::string_view noun) {
  const auto found =
      std::ranges::find_if(known, [&](const std::string& each) { return equalsIgnoringCase(each, word); });
  if (found == known.end()) refuseWord(known, word, source, noun);
  return found - known.begin();
}

SettingsTable::SettingsTable(const toml::node& node, std::string_view name, const Words& keys,
                             std::string_view noun)
    : table_(node.as_table()) {
  if (table_ == nullptr) refuseAt(node.source(), fmt::format("'{}' must be a table", name));
  for (const auto& [key, value] : *table_) {
    if (std::ranges::find(keys, key.str()) == keys.end()) refuseWord(keys, key.str(), key.source(), noun);
  }
}

std::string SettingsTable::text(std::string_view key, std::string fallback) const {
  const toml::node* node = find(key);
  if (node == nullptr) return fallback;
  if (!node->is_string()) refuseAt(node->source(), fmt::format("'{}' must be text in quotes", key));
  return node->as_string()->get();
}

Words SettingsTable::texts(std::string_view key) const {
  Words words;
  for (const toml::node* node : all(key)) {
    if (!node->is_string())
      refuseAt(node->source(), fmt::format("'{}' must be text in quotes, or a list of such", key));
    words.push_back(node->as_string()->get());
  }
  return words;
}

bool SettingsTable::flag(std::string_view key) const {
  const toml::node* node = find(key);
  if (node != nullptr && !node->is_boolean())
    refuseAt(node->source(), fmt::format("'{}' must be true or false", key));
  return node != nullptr && node->as_boolean()->get();
}

std::size_t SettingsTable::choice(std::string_view key, const Words& words) const {
  if (find(key) == nullptr) return 0;
  return indexAmong(words, text(key), find(key)->source(), fmt::format("'{}' value", key));
}

std::uint64_t SettingsTable::amount(std::string_view key, Parser parse, std::uint64_t fallback) const {
  const toml::node* node = find(key);
  if (node == nullptr) return fallback;
  if (node->is_string()) return parse(text(key), fmt::format("{}: {}", placeOf(node->source()), key));
  const auto number = node->is_number() ? node->value<std::int64_t>() : std::nullopt;
  if (!number || *number < 0)
    refuseAt(node->source(), fmt::format("'{}' must be a whole number, 0 or more", key));
  return *number;
}

std::vector<const toml::node*> SettingsTable::all(std::string_view name) const {
  const toml::node* node = find(name);
  if (node == nullptr) return {};
  if (!node->is_array()) return {node};
  std::vector<const toml::node*> nodes;
  for (const toml::node& element : *node->as_array()) nodes.push_back(&element);
  return nodes;
}

std::vector<Pattern> patternsIn(const SettingsTable& file, const Words& rules) {
  std::vector<Pattern> patterns;
  for (const toml::node* node : file.all("pattern")) patterns.push_back(patternIn(*node, rules));
  return patterns;
}

}  // namespace gcdump
