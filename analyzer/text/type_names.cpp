#include "analyzer/text/type_names.hpp"

#include <algorithm>
#include <array>

#include "analyzer/text/source_names.hpp"

namespace gcdump {

std::string withoutTypeArguments(std::string_view name) {
  std::string plain;
  int depth = 0;
  for (const char letter : name) {
    depth += static_cast<int>(letter == '<');
    if (depth == 0) plain += letter;
    depth -= static_cast<int>(letter == '>' && depth > 0);
  }
  return plain;
}

std::string classNameOf(std::string_view typeName) {
  const std::string plain = withoutTypeArguments(typeName);
  return plain.substr(plain.rfind('.') + 1);
}

bool holdsAsyncCall(std::string_view typeName) {
  return typeName.find("StateMachineBox<") != std::string_view::npos ||
         typeName.starts_with("System.Runtime.CompilerServices.Continuation<");
}

std::string suspendedMethodOf(std::string_view typeName) {
  if (!holdsAsyncCall(typeName) || !typeName.ends_with('>')) return "";
  // The state machine is the last type argument.
  typeName.remove_suffix(1);
  std::size_t start = typeName.size();
  for (int depth = 0; start > 0; --start) {
    const char letter = typeName[start - 1];
    if (depth == 0 && (letter == '<' || letter == ',' || letter == ' ')) break;
    depth += static_cast<int>(letter == '>') - static_cast<int>(letter == '<');
  }
  const std::string_view machine = typeName.substr(start);
  if (machine.empty() || machine == "?") return "";
  // A .gcdump leaves out the class around it.
  return sourceMethodName(machine.starts_with('<') ? "." + std::string(machine) : machine, "MoveNext");
}

std::string_view keyTypeOf(std::string_view collection) {
  const std::string name = classNameOf(collection);
  if (name == "Hashtable") return "System.Object";
  const std::size_t start = collection.find('<') + 1;
  const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
  if (start == 0 || !(has("Dictionary") || has("Set") || has("SortedList"))) return {};
  std::size_t end = start;
  for (int depth = 0;
       end < collection.size() && (depth > 0 || (collection[end] != ',' && collection[end] != '>')); ++end)
    depth += static_cast<int>(collection[end] == '<') - static_cast<int>(collection[end] == '>');
  return collection.substr(start, end - start);
}

bool namesCode(std::string_view typeName) {
  return std::ranges::any_of(std::array{"System.Type", "System.RuntimeType", "System.Reflection."},
                             [&](const char* name) { return typeName.find(name) != std::string_view::npos; });
}

bool namesOnlyCode(std::string_view typeName) {
  const std::size_t open = typeName.find('<');
  if (open == std::string_view::npos) return namesCode(typeName);
  for (std::size_t start = open + 1, end = 0; start < typeName.size(); start = end + 1) {
    end = std::min(typeName.find_first_of(",<>", start), typeName.size());
    const std::string_view argument = typeName.substr(start, end - start);
    const bool isLeaf = end < typeName.size() && typeName[end] != '<' && !argument.empty();
    // Such a text is the name of a member.
    if (isLeaf && !namesCode(argument) && !argument.ends_with("System.String") &&
        !argument.ends_with("System.Boolean"))
      return false;
  }
  return namesCode(typeName);
}

bool namesPool(std::string_view name) {
  const bool hasWord =
      name.find("Pool") != std::string_view::npos || name.find("_pool") != std::string_view::npos;
  return hasWord && name.find("ThreadPool") == std::string_view::npos;
}

bool matchesGlob(std::string_view glob, std::string_view name) {
  std::size_t star = glob.find('*');
  if (star == std::string_view::npos) return glob == name;
  if (!name.starts_with(glob.substr(0, star))) return false;
  name.remove_prefix(star);
  glob.remove_prefix(star + 1);
  // Each part between two stars is best matched as early as possible.
  for (; (star = glob.find('*')) != std::string_view::npos; glob.remove_prefix(star + 1)) {
    const std::size_t found = name.find(glob.substr(0, star));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + star);
  }
  return name.ends_with(glob);
}

}  // namespace gcdump
