#include "analyzer/patterns/pattern.hpp"

#include <algorithm>

#include "analyzer/patterns/pattern_file.hpp"
#include "analyzer/text/type_names.hpp"

namespace gcdump {

void Description::addWord(Aspect aspect, std::string word) {
  terms_[static_cast<std::size_t>(aspect)].push_back({word, std::move(word)});
}

void Description::addType(Aspect aspect, std::string_view typeName, bool isPrograms) {
  terms_[static_cast<std::size_t>(aspect)].push_back(
      {withoutTypeArguments(typeName), classNameOf(typeName), isPrograms});
}

bool Description::matches(Aspect aspect, std::string_view glob, bool isBuiltIn) const {
  if (aspect == Aspect::Field && !hasFields) return true;
  const bool hasDot = glob.find('.') != std::string_view::npos;
  return std::ranges::any_of(terms_[static_cast<std::size_t>(aspect)], [&](const Term& term) {
    return !(term.isPrograms && isBuiltIn) && matchesGlob(glob, hasDot ? term.full : term.plain);
  });
}

bool Pattern::matches(const Description& description) const {
  return std::ranges::all_of(conditions, [&](const Condition& condition) {
    return std::ranges::any_of(condition.globs, [&](const std::string& glob) {
      return description.matches(condition.aspect, glob, isBuiltIn);
    });
  });
}

const std::vector<Pattern>& builtInPatterns() {
  static const std::vector<Pattern> kPatterns = [] {
    const toml::table file = parseToml(
#include "patterns_text.inc"
        , "patterns.toml");
    std::vector<Pattern> patterns = patternsIn(SettingsTable(file, "patterns.toml", {"pattern"}), {});
    for (Pattern& pattern : patterns) pattern.isBuiltIn = true;
    return patterns;
  }();
  return kPatterns;
}

Pattern findPattern(const Description& description, std::span<const Pattern> ownRows) {
  std::optional<Pattern> found;
  for (const std::span<const Pattern> rows : {ownRows, std::span<const Pattern>(builtInPatterns())}) {
    for (const Pattern& row : rows) {
      if (!row.matches(description)) continue;
      if (!found) found = row;
      if (found->says.empty()) std::tie(found->says, found->calls) = std::tie(row.says, row.calls);
      if (found->advice.empty()) found->advice = row.advice;
      if (found->rule.empty()) found->rule = row.rule;
      if (!found->rule.empty() && !found->says.empty() && !found->advice.empty()) return *found;
    }
  }
  return found.value_or(Pattern{});
}

}  // namespace gcdump
