#include <fmt/core.h>
#include <toml++/toml.h>

#include <filesystem>

#include "analyzer/check/policy.hpp"
#include "analyzer/rules/diagnose.hpp"
#include "analyzer/text/suggestions.hpp"
#include "dumpfmt/base/file.hpp"
#include "dumpfmt/control/quantities.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxPolicyBytes = 1'000'000;

using Words = std::vector<std::string>;

std::string placeOf(const toml::source_region& source) {
  return fmt::format("{}:{}", source.path ? *source.path : kPolicyFileName, source.begin.line);
}

[[noreturn]] void refuseAt(const toml::source_region& source, const std::string& problem) {
  throw Error(placeOf(source) + ": " + problem);
}

std::string choicesText(const Words& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : ", ") + word;
  return text;
}

std::size_t indexAmong(const Words& known, std::string_view word, const toml::source_region& source,
                       std::string_view noun) {
  const auto found = std::ranges::find(known, word);
  if (found != known.end()) return found - known.begin();
  const std::string hint = didYouMean(word, known);
  refuseAt(source, fmt::format("unknown {} '{}'.{}", noun, word,
                               hint.empty() ? " The choices are " + choicesText(known) + "." : hint));
}

/// One table, which may have only the given keys.
class PolicyTable {
 public:
  PolicyTable(const toml::node& node, std::string_view name, const Words& keys, std::string_view noun = "key")
      : table_(node.as_table()) {
    if (table_ == nullptr) refuseAt(node.source(), fmt::format("'{}' must be a table", name));
    for (const auto& [key, value] : *table_) indexAmong(keys, key.str(), key.source(), noun);
  }

  const toml::node* find(std::string_view key) const { return table_->get(key); }

  std::string text(std::string_view key, std::string fallback) const {
    const toml::node* node = find(key);
    if (node == nullptr) return fallback;
    if (!node->is_string()) refuseAt(node->source(), fmt::format("'{}' must be text in quotes", key));
    return node->as_string()->get();
  }

  /// The index of the key's value, or 0 without the key.
  std::size_t choice(std::string_view key, const Words& words) const {
    if (find(key) == nullptr) return 0;
    return indexAmong(words, text(key, ""), find(key)->source(), fmt::format("'{}' value", key));
  }

  Limits limits() const {
    Limits limits;
    if (find("count") != nullptr) limits.count = amount("count", parseCount);
    if (find("bytes") != nullptr) limits.bytes = amount("bytes", parseSize);
    if (!limits.isSet()) refuseAt(table_->source(), "this table needs 'count', 'bytes' or both");
    return limits;
  }

  /// Takes `[name]` for a single `[[name]]`.
  std::vector<const toml::node*> all(std::string_view name) const {
    const toml::node* node = find(name);
    if (node == nullptr) return {};
    if (!node->is_array()) return {node};
    std::vector<const toml::node*> nodes;
    for (const toml::node& element : *node->as_array()) nodes.push_back(&element);
    return nodes;
  }

 private:
  std::uint64_t amount(std::string_view key,
                       std::uint64_t (*parseText)(std::string_view, std::string_view)) const {
    const toml::node& node = *find(key);
    if (node.is_string()) return parseText(text(key, ""), fmt::format("{}: {}", placeOf(node.source()), key));
    const auto number = node.is_number() ? node.value<std::int64_t>() : std::nullopt;
    if (!number || *number < 0)
      refuseAt(node.source(), fmt::format("'{}' must be a whole number, 0 or more", key));
    return *number;
  }

  const toml::table* table_;
};

Words policyRuleNames() {
  Words names = ruleNames();
  names.insert(names.end(), {kBudgetRule, kFinishedTestRule});
  return names;
}

std::map<std::string, RuleAction> rulesIn(const toml::node& node) {
  const Words names = policyRuleNames();
  const PolicyTable table(node, "rules", names, "rule");
  std::map<std::string, RuleAction> rules;
  for (const std::string& name : names) {
    if (table.find(name) != nullptr)
      rules[name] = static_cast<RuleAction>(table.choice(name, {"fail", "warn", "off"}));
  }
  return rules;
}

Ignore ignoreIn(const toml::node& node) {
  const PolicyTable table(node, "ignore", {"reason", "rule", "holder", "type", "fingerprint"});
  Ignore ignore{table.text("reason", ""), table.text("rule", "*"), table.text("holder", "*"),
                table.text("type", "*"), table.text("fingerprint", "*")};
  if (ignore.reason.find_first_not_of(" \t\n") == std::string::npos) {
    refuseAt(node.source(), "this ignore needs a 'reason'");
  }
  if (ignore.rule + ignore.holder + ignore.type + ignore.fingerprint == "****") {
    refuseAt(node.source(),
             "this ignore would hide every finding; give a 'rule', 'holder', 'type' or 'fingerprint'");
  }
  if (ignore.rule.find('*') == std::string::npos) {
    indexAmong(policyRuleNames(), ignore.rule, table.find("rule")->source(), "rule");
  }
  return ignore;
}

toml::table parseToml(std::string_view text, const std::string& path) {
  if (text.size() > kMaxPolicyBytes) throw Error(path + " is over 1 MB, which is too large for a policy");
  try {
    return toml::parse(text, std::string_view(path));
  } catch (const toml::parse_error& error) {
    refuseAt(error.source(), "this is not TOML in UTF-8. " + std::string(error.description()));
  }
}

}  // namespace

Policy Policy::parse(std::string_view text, const std::string& path) {
  const toml::table document = parseToml(text, path);
  const PolicyTable top(document, path, {"fail_on", "rules", "tolerate", "budget", "ignore"});
  Policy policy{.path = path, .failsOn = static_cast<Severity>(top.choice("fail_on", {"leak", "warning"}))};
  if (const toml::node* rules = top.find("rules")) policy.rules = rulesIn(*rules);
  if (const toml::node* tolerate = top.find("tolerate")) {
    policy.tolerance = PolicyTable(*tolerate, "tolerate", {"count", "bytes"}).limits();
  }
  for (const toml::node* node : top.all("budget")) {
    const PolicyTable budget(*node, "budget", {"type", "count", "bytes"});
    policy.budgets.push_back({budget.text("type", "*"), budget.limits()});
  }
  for (const toml::node* node : top.all("ignore")) policy.ignores.push_back(ignoreIn(*node));
  return policy;
}

Policy Policy::read(const std::string& path) {
  return parse(asText(MappedFile::open(path)->bytes()), path);
}

Policy Policy::nearest(const std::string& folder) {
  for (auto place = std::filesystem::absolute(folder);; place = place.parent_path()) {
    if (exists(place / kPolicyFileName)) return read(proximate(place / kPolicyFileName));
    if (exists(place / ".git") || place == place.parent_path()) return {};
  }
}

}  // namespace gcdump
