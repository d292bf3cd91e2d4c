#include "dumpfmt/sources/gcdump/type_names.hpp"

#include <unordered_set>
#include <vector>

namespace gcdump {
namespace {

/// Type arguments nested deeper than this are compared as plain text.
constexpr int kMaxTypeNesting = 64;

/// Whether an identifier starts at that position. There a '<' belongs to a compiler-made name.
bool startsIdentifier(std::string_view name, std::size_t position) {
  return position == 0 || std::string_view(".+,<! ").find(name[position - 1]) != std::string_view::npos;
}

/// Drops the note that gives big objects or arrays a type of their own: "(Bytes > 10K,Ptrs,ElemSize=4)".
std::string_view withoutSizeNote(std::string_view name) {
  const std::size_t open = name.rfind(" (");
  if (open == std::string_view::npos || !name.ends_with(')')) return name;
  const std::string_view note = name.substr(open + 2);
  const bool isSizeNote =
      note.starts_with("Bytes > ") || note.starts_with("Ptrs") || note.starts_with("NoPtrs");
  return isSizeNote ? name.substr(0, open) : name;
}

/// Drops what differs between the COM wrappers of one type: "[CCW 0x1f50 for type T]", "[RCW T RefCnt: 2]".
std::string withoutWrapperDetails(std::string_view name) {
  const std::size_t forType = name.find(" for type ");
  if (name.starts_with("[CCW 0x") && forType != std::string_view::npos) {
    return "[CCW for" + std::string(name.substr(forType + 9));
  }
  const std::size_t count = name.rfind(" RefCnt: ");
  if (name.starts_with('[') && count != std::string_view::npos)
    return std::string(name.substr(0, count)) + "]";
  return std::string(name);
}

/// Puts a space after each comma between type arguments, which leaves out those of an array's rank.
std::string withSpacedArguments(std::string_view name) {
  std::string text;
  char previous = 0;
  for (const char next : name) {
    if (previous == ',' && next != ',' && next != ']' && next != ' ') text += ' ';
    text += next;
    previous = next;
  }
  return text;
}

/// The position after the '>' that closes the '<' at `open`, or the end of the name.
std::size_t afterBrackets(std::string_view name, std::size_t open) {
  int depth = 0;
  for (std::size_t position = open; position < name.size(); ++position) {
    depth += static_cast<int>(name[position] == '<') - static_cast<int>(name[position] == '>');
    if (depth == 0) return position + 1;
  }
  return name.size();
}

/// A name with all its type arguments after the innermost class, where the runtime lists them.
struct FlatName {
  std::string text;
  std::size_t innermostStart = 0;

  std::string innermost() const { return text.substr(innermostStart); }
};

/// Consumes one type from the front of `rest`.
FlatName takeFlatName(std::string_view& rest, int depth) {
  FlatName name;
  std::string arguments;
  std::string ranks;
  while (!rest.empty() && rest[0] != ',' && rest[0] != '>') {
    std::size_t length = 1;
    if (rest[0] == '[') {
      length = std::min(rest.find(']'), rest.size() - 1) + 1;
      ranks += rest.substr(0, length);
    } else if (rest[0] != '<') {
      name.text += rest[0];
      if (rest[0] == '.') name.innermostStart = name.text.size();
    } else if (name.text.size() == name.innermostStart || depth == kMaxTypeNesting) {
      length = afterBrackets(rest, 0);
      name.text += rest.substr(0, length);
    } else {
      do {
        rest.remove_prefix(rest.starts_with(", ") ? 2 : 1);
        arguments += (arguments.empty() ? "<" : ", ") + takeFlatName(rest, depth + 1).text;
      } while (rest.starts_with(','));
    }
    rest.remove_prefix(std::min(length, rest.size()));
  }
  if (!arguments.empty()) name.text += arguments + '>';
  name.text += ranks;
  return name;
}

FlatName flattenName(std::string_view name) {
  FlatName flat = takeFlatName(name, 0);
  flat.text += name;
  return flat;
}

}  // namespace

// dotnet-gcdump turns every square bracket into an angle bracket, and then every "<>" into "[]". That spoils
// names such as "<>c", and arrays of several dimensions.
std::string normalizeGcDumpTypeName(std::string_view name) {
  std::string text = withoutWrapperDetails(withoutSizeNote(name));
  for (std::size_t position = 0; position < text.size(); ++position) {
    const std::string_view rest = std::string_view(text).substr(position);
    if (rest[0] == '+') {
      text[position] = '.';
    } else if (rest.starts_with("[]") && rest.size() > 2 && rest[2] != ' ' &&
               startsIdentifier(text, position)) {
      text.replace(position, 2, "<>");
    } else if (rest.starts_with("<,")) {
      const std::size_t close = rest.find_first_not_of(',', 1);
      if (close == std::string_view::npos || rest[close] != '>') continue;
      text[position] = '[';
      text[position + close] = ']';
    }
  }
  return withSpacedArguments(text);
}

std::unordered_map<std::string, std::string> matchTypeNames(std::span<const std::string> gcDumpNames,
                                                            std::span<const std::string> exactNames) {
  struct Match {
    std::unordered_set<std::string_view> gcDumpNames;
    std::unordered_set<std::string_view> exactNames;
  };
  std::unordered_map<std::string, Match> byFlatName;
  for (const std::string& name : gcDumpNames) byFlatName[flattenName(name).text].gcDumpNames.insert(name);
  for (const std::string& name : exactNames) {
    const FlatName flat = flattenName(name);
    auto found = byFlatName.find(flat.text);
    if (found == byFlatName.end()) found = byFlatName.find(flat.innermost());
    if (found != byFlatName.end()) found->second.exactNames.insert(name);
  }

  std::unordered_map<std::string, std::string> renames;
  for (const auto& [flat, match] : byFlatName) {
    if (match.exactNames.empty()) continue;
    const std::string_view common =
        match.exactNames.size() == 1 ? *match.exactNames.begin() : std::string_view(flat);
    for (const auto* names : {&match.gcDumpNames, &match.exactNames}) {
      for (const std::string_view name : *names) {
        if (name != common) renames.emplace(name, common);
      }
    }
  }
  return renames;
}

}  // namespace gcdump
