
#include <filesystem>

#include "analyzer/check/policy.hpp"
#include "analyzer/diagnosis/diagnose.hpp"
#include "analyzer/patterns/pattern_file.hpp"
#include "dumpfmt/base/file.hpp"
#include "dumpfmt/protocol/quantities.hpp"

namespace gcdump {
namespace {

Limits limitsIn(const toml::node& node, const SettingsTable& table) {
  const Limits limits{table.amount("count", parseCount, Limits::kUnlimited),
                      table.amount("bytes", parseSize, Limits::kUnlimited)};
  if (!limits.isSet()) refuseAt(node.source(), "this table needs 'count', 'bytes' or both");
  return limits;
}

Words policyRuleNames() {
  Words names = ruleNames();
  names.insert(names.end(), {kBudgetRule, kFinishedTestRule});
  return names;
}

std::map<std::string, RuleAction> rulesIn(const toml::node& node) {
  const Words names = policyRuleNames();
  const SettingsTable table(node, "rules", names, "rule");
  std::map<std::string, RuleAction> rules;
  for (const std::string& name : names) {
    if (table.find(name) != nullptr)
      rules[name] = static_cast<RuleAction>(table.choice(name, {"fail", "warn", "off"}));
  }
  return rules;
}

Ignore ignoreIn(const toml::node& node) {
  const SettingsTable table(node, "ignore", {"reason", "rule", "holder", "type", "fingerprint"});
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
    const Words names = policyRuleNames();
    ignore.rule = names[indexAmong(names, ignore.rule, table.find("rule")->source(), "rule")];
  }
  return ignore;
}

}  // namespace

Policy Policy::parse(std::string_view text, const std::string& path) {
  const toml::table document = parseToml(text, path);
  const SettingsTable top(document, path,
                          {"fail_on", "rules", "tolerate", "budget", "ignore", "pattern", "code"});
  Policy policy{.path = path, .failsOn = static_cast<Severity>(top.choice("fail_on", {"leak", "warning"}))};
  if (const toml::node* rules = top.find("rules")) policy.rules = rulesIn(*rules);
  if (const toml::node* tolerate = top.find("tolerate")) {
    policy.tolerance = limitsIn(*tolerate, SettingsTable(*tolerate, "tolerate", {"count", "bytes"}));
  }
  for (const toml::node* node : top.all("budget")) {
    const SettingsTable budget(*node, "budget", {"type", "count", "bytes"});
    policy.budgets.push_back({budget.text("type", "*"), limitsIn(*node, budget)});
  }
  for (const toml::node* node : top.all("ignore")) policy.ignores.push_back(ignoreIn(*node));
  policy.patterns = patternsIn(top, ruleNames());
  if (const toml::node* node = top.find("code")) {
    const SettingsTable code(*node, "code", {"program", "libraries"});
    policy.code = {code.texts("program"), code.texts("libraries")};
  }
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
