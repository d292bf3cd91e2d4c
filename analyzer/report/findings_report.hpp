// Findings and retention paths in each format, for every command that has any.
#pragma once

#include "analyzer/findings/finding.hpp"
#include "analyzer/report/table.hpp"

namespace gcdump {

std::string indented(std::string_view lines, std::size_t spaces);

/// A line for each step, indented by `indent` spaces. Type names are shortened where the step is only on the
/// way.
std::string pathText(const RetentionPath& path, std::size_t indent, const Style& style = {});
/// A finding is about the end of its path. `gcroot` and JSON have the whole of it.
RetentionPath abridged(RetentionPath path);
Json pathJson(const RetentionPath& path);

/// Everything below a finding's headline, not indented: evidence, path, origins, advice.
std::string findingDetails(const Finding& finding, const Style& style = {});
/// "+4.4 MB, retains 5.2 MB"
std::string findingFigures(const Finding& finding);

/// Numbered from 1.
std::string findingsText(const std::vector<Finding>& findings, const Style& style = {});
std::string findingsMarkdown(const std::vector<Finding>& findings);
Json findingsJson(const std::vector<Finding>& findings);
Table findingsTable(const std::vector<Finding>& findings);

}  // namespace gcdump
