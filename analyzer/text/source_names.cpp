#include "analyzer/text/source_names.hpp"

#include <algorithm>
#include <cctype>
#include <optional>

namespace gcdump {
namespace {

/// The C# compiler spells what it makes as `<origin>suffix`, where no type argument list could stand.
struct MadeName {
  std::size_t start;
  std::size_t end;
  std::string_view origin;
  std::string_view suffix;
};

bool continuesName(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$' ||
         letter == '|' || static_cast<unsigned char>(letter) >= 0x80;
}

std::optional<MadeName> findMadeName(std::string_view text, std::size_t from) {
  std::size_t start = text.find('<', from);
  // After a name, or after the bracket that follows a name, '<' opens type arguments.
  while (start != std::string_view::npos && start > 0 && continuesName(text[start - 1]))
    start = text.find('<', start + 1);
  if (start == std::string_view::npos) return std::nullopt;
  std::size_t close = start;
  for (int depth = 0; close < text.size(); ++close) {
    if (text[close] == '<') ++depth;
    if (text[close] == '>' && --depth == 0) break;
  }
  if (close == text.size()) return std::nullopt;
  std::size_t end = close + 1;
  while (end < text.size() && continuesName(text[end])) ++end;
  return MadeName{start, end, text.substr(start + 1, close - start - 1),
                  text.substr(close + 1, end - close - 1)};
}

std::string rewriteMadeNames(std::string_view text, std::string (*rewrite)(const MadeName&)) {
  std::string result;
  std::size_t done = 0;
  while (const auto made = findMadeName(text, done)) {
    result += text.substr(done, made->start - done);
    result += rewrite(*made);
    done = made->end;
  }
  return result += text.substr(done);
}

/// The method that the source has, from a name such as "<<Main>$>b__0_1" or "<Run>g__Retry|2_0".
std::string writtenMethod(std::string_view name) {
  const std::size_t start = std::min(name.find_first_not_of('<'), name.size());
  std::string method(name.substr(start, start == 0 ? name.size() : name.find('>') - start));
  const std::size_t local = name.find(">g__");
  if (local != std::string_view::npos)
    (method += '.') += name.substr(local + 4, name.find('|', local) - local - 4);
  return method;
}

std::string rewriteField(const MadeName& made) {
  if (!made.origin.empty()) return std::string(made.origin);
  if (made.suffix == "4__this") return "this";
  if (made.suffix.starts_with("3__")) return std::string(made.suffix.substr(3));
  if (made.suffix.starts_with("u__")) return "{awaiter}";
  if (made.suffix.starts_with("t__")) return "{builder}";
  if (made.suffix.starts_with("8__")) return "{closure}";
  return made.suffix.starts_with("9") ? "{lambda}" : "{temporary}";
}

std::string rewriteType(const MadeName& made) {
  if (made.suffix.starts_with("c__DisplayClass") || made.suffix == "c") return "{closure}";
  if (made.suffix.starts_with("f__AnonymousType")) return "{anonymous}";
  if (made.suffix == "d" || made.suffix.starts_with("d__")) return "{" + writtenMethod(made.origin) + "}";
  return "<" + std::string(made.origin) + ">" + std::string(made.suffix);
}

}  // namespace

std::string sourceFieldName(std::string_view name) {
  return rewriteMadeNames(name.starts_with("CS$<") ? name.substr(3) : name, rewriteField);
}

std::string sourceTypeName(std::string_view name) {
  return rewriteMadeNames(name, rewriteType);
}

std::string sourceMethodName(std::string_view typeName, std::string_view methodName) {
  std::string_view method = methodName;
  const std::size_t nested = typeName.find(".<");
  if (nested != std::string_view::npos && methodName == "MoveNext") {
    const std::size_t last = typeName.rfind(".<");
    if (const auto made = findMadeName(typeName, last)) method = made->origin;
  }
  const bool isLambda = method.find(">b__") != std::string_view::npos;
  const std::string owner(typeName.substr(0, nested));
  return (isLambda ? "lambda in " : "") + (owner.empty() ? "" : owner + ".") + writtenMethod(method);
}

std::string shortTypeName(std::string_view name) {
  std::string result;
  std::size_t wordStart = 0;
  for (std::size_t index = 0; index < name.size(); ++index) {
    const bool isQualifier =
        name[index] == '.' && result.size() > wordStart && !name.substr(index).starts_with(".{");
    if (isQualifier) {
      result.resize(wordStart);
      continue;
    }
    result += name[index];
    if (!continuesName(name[index])) wordStart = result.size();
  }
  return result;
}

}  // namespace gcdump
