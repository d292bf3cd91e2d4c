// A check as text, JSON, Markdown, HTML and GitHub's annotations.

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>

#include "analyzer/check/check_report.hpp"
#include "analyzer/html/heap_page.hpp"
#include "analyzer/report/findings_report.hpp"
#include "analyzer/text/escape.hpp"

namespace gcdump {
namespace {

std::string_view outcomeWord(const CheckedFinding& each) {
  return each.outcome == Outcome::Fails ? "FAIL" : "WARN";
}

/// Percent-encodes what would end a part of a workflow command.
std::string commandText(std::string_view text, std::string_view special) {
  std::string encoded;
  for (const char letter : text) {
    const bool isSpecial = special.find(letter) != std::string_view::npos;
    encoded += isSpecial ? fmt::format("%{:02X}", int{letter}) : std::string(1, letter);
  }
  return encoded;
}

std::string annotation(std::string_view level, const Origin* place, std::string_view title,
                       std::string_view message) {
  const auto property = [](std::string_view text) { return commandText(printable(text), "%:,"); };
  const std::string location =
      place == nullptr ? ""
                       : fmt::format("file={},line={},", property(repositoryPath(place->file)), place->line);
  return fmt::format("::{} {}title={}::{}\n", level, location, property(title),
                     commandText(message, "%\r\n"));
}

}  // namespace

std::string repositoryPath(const std::string& file) {
  namespace fs = std::filesystem;
  // A build for CI maps the repository to this folder.
  if (file.starts_with("/_/")) return file.substr(3);
  fs::path root = fs::current_path();
  while (!exists(root / ".git") && root != root.parent_path()) root = root.parent_path();
  if (!exists(root / ".git")) root = fs::current_path();
  // GitHub shows nothing for a path through a symbolic link.
  std::error_code givesEmptyPath;
  const std::string path = fs::weakly_canonical(fs::absolute(file), givesEmptyPath);
  const std::string top = root / "";
  return path.starts_with(top) ? path.substr(top.size()) : file;
}

std::string CheckReport::text(const Style& style) const {
  std::string text;
  for (const Host& host : hosts) {
    if (!host.scope.empty()) text += printable(fmt::format("Checked {}: {}", host.name, host.scope)) + "\n";
  }
  for (const CheckedFinding& each : findings) {
    if (!each.isShown()) continue;
    const std::string_view word = outcomeWord(each);
    text += fmt::format("\n{}  {}   {}\n{}",
                        each.outcome == Outcome::Fails ? style.red(word) : style.yellow(word),
                        style.bold(each.title()), findingFigures(each.finding), indented(each.details(), 3));
  }
  return text + (text.empty() ? "" : "\n") + summary() + "\n";
}

Json CheckReport::json() const {
  Json shown = Json::array();
  Json suppressed = Json::array();
  for (const CheckedFinding& each : findings) {
    Json entry = findingsJson({each.finding}).front();
    entry["fails"] = each.outcome == Outcome::Fails;
    entry["host"] = each.host;
    entry["tests"] = each.tests;
    entry["dump"] = each.dump.empty() ? Json() : Json(each.dump);
    entry["gcroot"] = each.gcrootCommand().empty() ? Json() : Json(each.gcrootCommand());
    if (!each.isShown()) entry["reason"] = each.reason;
    (each.isShown() ? shown : suppressed).push_back(std::move(entry));
  }
  Json judged = Json::array();
  for (const Host& host : hosts) {
    if (!host.scope.empty()) judged.push_back({{"name", host.name}, {"scope", host.scope}});
  }
  return {{"passed", passes()},   {"findings", std::move(shown)}, {"suppressed", std::move(suppressed)},
          {"warnings", warnings}, {"errors", errors()},           {"hosts", std::move(judged)}};
}

std::string CheckReport::markdown() const {
  std::string text = "## " + summary() + "\n\n";
  for (const std::string& error : errors()) text += "- **" + markdownText(error) + "**\n";
  for (const Host& host : hosts) {
    if (!host.scope.empty()) text += "- " + markdownText(host.name + ": " + host.scope) + "\n";
  }
  for (const std::string& warning : warnings) text += "- " + markdownText(warning) + "\n";
  for (const CheckedFinding& each : findings) {
    if (!each.isShown()) continue;
    text += fmt::format("\n### {} {}\n\n{}\n\n{}", outcomeWord(each), markdownText(each.title()),
                        findingFigures(each.finding), markdownBlock(each.details()));
  }
  return text;
}

std::string CheckReport::html(const OpenOptions& options) const {
  const auto shown = std::ranges::find_if(hosts, [&](const Host& host) {
    return !host.dumps.empty() && (findings.empty() || findings.front().host == host.name);
  });
  if (shown == hosts.end()) throw Error("there is no dump to show in an HTML report");
  Diagnosis diagnosis{.warnings = errors()};
  diagnosis.warnings.push_back(summary());
  std::ranges::copy(warnings, std::back_inserter(diagnosis.warnings));
  for (const CheckedFinding& each : findings) {
    if (!each.isShown()) continue;
    diagnosis.findings.push_back(each.finding);
    std::ranges::copy(each.whereabouts(), std::back_inserter(diagnosis.findings.back().notes));
  }
  return renderHtml(Series::open(shown->dumps, options), diagnosis);
}

std::string CheckReport::github() const {
  // Names come from the dump, and the runner must not take any of them for a command.
  std::random_device random;
  const std::string token = fmt::format("gcdump-{:x}{:x}{:x}", random(), random(), random());
  std::string commands = fmt::format("::stop-commands::{0}\n{1}::{0}::\n", token, text());
  for (const std::string& error : errors()) commands += annotation("error", nullptr, "gcdump check", error);
  for (const CheckedFinding& each : findings) {
    if (!each.isShown()) continue;
    commands += annotation(each.outcome == Outcome::Fails ? "error" : "warning", each.location(),
                           each.title(), each.details());
  }
  return commands;
}

}  // namespace gcdump
