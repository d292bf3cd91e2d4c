#pragma once

#include <set>
#include <string>
#include <vector>

namespace gcdump {

/// A set of classes, such as those that hold a recording's tests, named without type arguments.
class ClassNames {
 public:
  explicit ClassNames(const std::vector<std::string>& names) : names_(names.begin(), names.end()) {}

  bool contains(std::string_view typeName) const {
    const std::size_t arguments = typeName.ends_with('>') ? typeName.find('<') : typeName.size();
    return names_.contains(typeName.substr(0, arguments));
  }

  /// The class that a type or method is, or lies inside of, as a closure does. Otherwise empty.
  std::string_view enclosing(std::string_view name) const {
    for (name = name.substr(0, name.find_first_of("<[")); !names_.contains(name);) {
      const std::size_t dot = name.rfind('.');
      if (dot == std::string_view::npos) return {};
      name = name.substr(0, dot);
    }
    return name;
  }

 private:
  std::set<std::string, std::less<>> names_;
};

}  // namespace gcdump
