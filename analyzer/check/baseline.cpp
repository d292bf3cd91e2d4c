#include "analyzer/check/baseline.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analyzer/report/table.hpp"

namespace gcdump {
namespace {

constexpr const char* kBaselineFormat = "gcdump-baseline";

}  // namespace

void Baseline::add(const std::string& fingerprint, Entry entry) {
  holdersAndTypes_.emplace(entry.holder, entry.type);
  entries_.emplace(fingerprint, std::move(entry));
}

bool Baseline::contains(const Finding& finding) const {
  const auto isListed = [&](const std::string& type) {
    return holdersAndTypes_.contains({finding.holder, type}) ||
           holdersAndTypes_.contains({finding.place, type});
  };
  return entries_.contains(finding.fingerprint()) || isListed(finding.type) ||
         (!finding.place.empty() && std::ranges::any_of(finding.path, isListed, &PathStep::type));
}

std::string Baseline::text() const {
  Json findings = Json::array();
  for (const auto& [fingerprint, entry] : entries_) {
    findings.push_back(
        {{"fingerprint", fingerprint}, {"rule", entry.rule}, {"holder", entry.holder}, {"type", entry.type}});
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
    baseline.add(member("fingerprint"), {member("rule"), member("holder"), member("type")});
  }
  return baseline;
} catch (const nlohmann::json::exception& error) {
  const std::string_view message = error.what();
  throw Error(fmt::format("{} is not a valid baseline:{}", path, message.substr(message.find(']') + 1)));
}

}  // namespace gcdump
