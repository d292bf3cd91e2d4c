// A check as SARIF 2.1.0.

#include <fmt/core.h>

#include <cctype>
#include <nlohmann/json.hpp>

#include "analyzer/check/check_report.hpp"

namespace gcdump {
namespace {

/// GitHub wants a rule's help never to be empty, and to be the same whatever a run found.
constexpr const char* kHelp =
    "The alert says what holds the objects and how to release them. To accept it, add an [[ignore]] to "
    "gcdump.toml, or list it in a baseline.";

std::string uriOf(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char letter : path) {
    const bool isPlain =
        std::isalnum(letter) != 0 || std::string_view("/-._~").find(char(letter)) != std::string_view::npos;
    uri += isPlain ? std::string(1, char(letter)) : fmt::format("%{:02X}", letter);
  }
  return uri;
}

/// Braces mark placeholders in a message, and `[text](target)` is a link.
Json sarifMessage(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '{' || letter == '}') escaped += letter;
    if (letter == '(' && escaped.ends_with(']')) escaped += ' ';
    escaped += letter;
  }
  return {{"text", escaped}};
}

/// Code scanning drops a result without a file, so one with no known line points at the policy.
Json sarifLocation(const CheckedFinding& each, const std::string& policyPath) {
  const Origin* place = each.location();
  const std::string file = place != nullptr     ? repositoryPath(place->file)
                           : policyPath.empty() ? kPolicyFileName
                                                : repositoryPath(policyPath);
  return {
      {"physicalLocation",
       {{"artifactLocation", {{"uri", uriOf(file)}}},
        {"region", {{"startLine", place != nullptr ? place->line : 1}}}}},
      {"logicalLocations", Json::array({{{"fullyQualifiedName", each.finding.holder}, {"kind", "member"}}})}};
}

/// GitHub tells alerts apart by `primaryLocationLineHash` alone, which ends with a count among equal hashes.
Json sarifResult(const CheckedFinding& each, const std::string& policyPath, int occurrence) {
  const Finding& finding = each.finding;
  return {{"ruleId", finding.rule},
          {"level", each.outcome == Outcome::Fails ? "error" : "warning"},
          {"message", sarifMessage(each.title() + "\n" + each.details())},
          {"locations", Json::array({sarifLocation(each, policyPath)})},
          {"partialFingerprints",
           {{"primaryLocationLineHash", fmt::format("{}:{}", finding.fingerprint(), occurrence)},
            {"gcdump/v1", finding.fingerprint()}}},
          {"properties",
           {{"host", each.host},
            {"type", finding.type},
            {"count", finding.count},
            {"bytes", finding.bytes},
            {"tests", each.tests}}}};
}

}  // namespace

std::string CheckReport::sarif(std::string_view toolVersion) const {
  Json rules = Json::array();
  Json results = Json::array();
  std::set<std::string> described;
  std::map<std::string, int> occurrences;
  for (const CheckedFinding& each : findings) {
    // GitHub does not read `suppressions`, and would open an alert.
    if (!each.isShown()) continue;
    results.push_back(sarifResult(each, policyPath, ++occurrences[each.finding.fingerprint()]));
    if (described.insert(each.finding.rule).second) {
      rules.push_back({{"id", each.finding.rule},
                       {"shortDescription", {{"text", "Managed heap: " + each.finding.rule}}},
                       {"fullDescription",
                        {{"text", "gcdump check found this in the managed heap: " + each.finding.rule}}},
                       {"help", {{"text", kHelp}}}});
    }
  }
  Json notifications = Json::array();
  for (const std::string& error : errors())
    notifications.push_back({{"level", "error"}, {"message", sarifMessage(error)}});
  for (const std::string& warning : warnings)
    notifications.push_back({{"level", "warning"}, {"message", sarifMessage(warning)}});
  const Json run = {{"tool", {{"driver", {{"name", "gcdump"}, {"version", toolVersion}, {"rules", rules}}}}},
                    {"invocations", Json::array({{{"executionSuccessful", errors().empty()},
                                                  {"toolExecutionNotifications", notifications}}})},
                    {"results", results}};
  return renderJson(
      {{"$schema",
        "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
       {"version", "2.1.0"},
       {"runs", Json::array({run})}});
}

}  // namespace gcdump
