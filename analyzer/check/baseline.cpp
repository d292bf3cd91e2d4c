#include "analyzer/check/baseline.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analyzer/report/table.hpp"

namespace gcdump {
namespace {

constexpr const char* kBaselineFormat = "gcdump-baseline";

/// A holder may be known by any field on the way to it.
bool leadsThrough(const RetentionPath& path, const std::string& field) {
  for (std::size_t step = 0; step < path.size(); ++step) {
    if (step == 0 ? path[step].edge == "static " + field : path[step - 1].type + path[step].edge == field)
      return true;
  }
  return false;
}

}  // namespace

void Baseline::add(const Finding& finding) {
  const bool isAnonymous = finding.type.starts_with("System.") || finding.type.ends_with("{closure}");
  entries_.insert({finding.fingerprint(), finding.rule, finding.holder, finding.type,
                   finding.isRegistration && isAnonymous ? finding.callback : ""});
}

bool Baseline::contains(const Finding& finding) const {
  const std::string fingerprint = finding.fingerprint();
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    if (!entry.callback.empty() && entry.callback != finding.callback) return false;
    // All timers hang from the same few types of the runtime's.
    const bool isAnyTimer = finding.rule == "timer" && entry.type.starts_with("System.Threading.");
    const bool isOnPath = !finding.place.empty() && !isAnyTimer &&
                          std::ranges::count(finding.path, entry.type, &PathStep::type) != 0;
    return entry.fingerprint == fingerprint ||
           ((entry.holder == finding.holder || entry.holder == finding.place) &&
            (entry.type == finding.type || isOnPath)) ||
           (entry.type == finding.type && !isAnyTimer && leadsThrough(finding.path, entry.holder));
  });
}

std::string Baseline::text() const {
  Json findings = Json::array();
  for (const Entry& entry : entries_) {
    findings.push_back({{"fingerprint", entry.fingerprint},
                        {"rule", entry.rule},
                        {"holder", entry.holder},
                        {"type", entry.type}});
    if (!entry.callback.empty()) findings.back()["callback"] = entry.callback;
  }
  return renderJson({{"format", kBaselineFormat}, {"version", kVersion}, {"findings", std::move(findings)}});
}

Baseline Baseline::parse(std::string_view text, const std::string& path) try {
  const auto file = nlohmann::json::parse(text);
  if (!file.contains("format") || file.at("format") != kBaselineFormat) {
    throw Error(path + " is not a baseline; `gcdump check --update-baseline` writes one");
  }
  if (const int version = file.at("version").get<int>(); version != kVersion) {
    throw Error(fmt::format("{} is a baseline of version {}, and this gcdump reads version {}", path, version,
                            kVersion));
  }
  Baseline baseline;
  for (const auto& entry : file.at("findings").get_ref<const nlohmann::json::array_t&>()) {
    const auto member = [&](const char* key) { return entry.at(key).get<std::string>(); };
    baseline.entries_.insert({member("fingerprint"), member("rule"), member("holder"), member("type"),
                              entry.contains("callback") ? member("callback") : ""});
  }
  return baseline;
} catch (const nlohmann::json::exception& error) {
  const std::string_view message = error.what();
  throw Error(fmt::format("{} is not a valid baseline:{}", path, message.substr(message.find(']') + 1)));
}

}  // namespace gcdump
