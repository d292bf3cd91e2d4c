#include "dumpfmt/metadata/type_name.hpp"

#include <algorithm>
#include <charconv>

namespace gcdump::metadata {
namespace {

constexpr std::size_t kMaxNameLength = 16'000;
constexpr std::uint32_t kMaxRank = 32;
constexpr const char* kSharedReference = "__Canon";

std::string shortened(std::string text) {
  if (text.size() > kMaxNameLength) text.replace(kMaxNameLength, std::string::npos, "...");
  return text;
}

/// Takes "`2" off a name and returns the 2.
std::size_t takeArity(std::string_view& name) {
  const std::size_t mark = name.rfind('`');
  if (mark == std::string_view::npos) return 0;
  std::size_t arity = 0;
  const auto parsed = std::from_chars(name.data() + mark + 1, name.data() + name.size(), arity);
  if (parsed.ec != std::errc{} || parsed.ptr != name.data() + name.size()) return 0;
  name = name.substr(0, mark);
  return arity;
}

std::string spell(std::span<const std::string> nestedNames, TypeArguments arguments,
                  std::string TypeName::*spelling) {
  std::string text;
  for (const std::string& nested : nestedNames) {
    std::string_view name = nested;
    const std::size_t arity = std::min(takeArity(name), arguments.size());
    const std::size_t count = &nested == &nestedNames.back() ? arguments.size() : arity;
    text.append(text.empty() ? "" : ".").append(name);
    for (std::size_t index = 0; index < count && text.size() <= kMaxNameLength; ++index) {
      text.append(index == 0 ? "<" : ", ").append(*arguments[index].*spelling);
    }
    if (count > 0) text += '>';
    arguments = arguments.subspan(count);
  }
  return shortened(std::move(text));
}

}  // namespace

TypeNamePtr namePlain(std::string text, Semantics semantics) {
  TypeName name{.text = shortened(std::move(text))};
  name.layoutKey = semantics == Semantics::Value ? name.text : kSharedReference;
  return std::make_shared<TypeName>(std::move(name));
}

TypeNamePtr nameDefinition(std::span<const std::string> nestedNames, std::vector<TypeNamePtr> arguments,
                           Semantics semantics) {
  if (nestedNames.empty()) return nameUnknown();
  TypeName name{.text = spell(nestedNames, arguments, &TypeName::text), .layoutKey = kSharedReference};
  if (semantics == Semantics::Value) name.layoutKey = spell(nestedNames, arguments, &TypeName::layoutKey);
  name.arguments = std::move(arguments);
  return std::make_shared<TypeName>(std::move(name));
}

TypeNamePtr nameArray(const TypeName& element, std::uint32_t rank) {
  const std::string commas(std::clamp(rank, 1U, kMaxRank) - 1, ',');
  return namePlain(element.text + "[" + (rank == 1 ? "*" : commas) + "]", Semantics::Reference);
}

TypeNamePtr namePointer(const TypeName& target, char mark) {
  return namePlain(target.text + mark, Semantics::Value);
}

TypeNamePtr nameFunctionPointer() {
  return namePlain("delegate*", Semantics::Value);
}

TypeNamePtr nameUnknown() {
  return namePlain("?", Semantics::Reference);
}

}  // namespace gcdump::metadata
