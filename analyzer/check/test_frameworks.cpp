#include "analyzer/check/test_frameworks.hpp"

#include <array>

#include "analyzer/graph/type_traits.hpp"

namespace gcdump {
namespace {

constexpr std::array<std::string_view, 16> kTestFrameworkNamespaces = {
    "Xunit.",
    "NUnit.Framework.",
    "NUnit.Engine.",
    "NUnit.VisualStudio.",
    "TestCentric.",
    "Microsoft.VisualStudio.TestPlatform.",
    "Microsoft.VisualStudio.TestTools.",
    "Microsoft.TestPlatform.",
    "Microsoft.Testing.",
    "Microsoft.CodeCoverage.",
    // VSTest's serializer, which caches by type.
    "Newtonsoft.Json.Serialization.",
    "Newtonsoft.Json.Utilities.",
    "Coverlet.",
    "coverlet.",
    "GcDump.Hook.",
    "GcDump.Testing.",
};

/// "static A.B" and "local in A.B (thread 1)" are A's.
std::string_view ownerInRoot(std::string_view root) {
  for (const std::string_view lead :
       {"threads ", "thread ", "static ", "singleton ", "locals ", "local ", "in ", "lambda ", "in "}) {
    if (root.starts_with(lead)) root.remove_prefix(lead.size());
  }
  return root;
}

/// A runtime's generic type, such as the box of an async method, belongs to whoever its arguments do.
bool mentionsTestFramework(std::string_view type) {
  for (std::size_t start = 0; start < type.size();
       start = std::min(type.find_first_of("< ", start), type.size()) + 1) {
    if (isTestFrameworkName(type.substr(start))) return true;
  }
  return false;
}

bool isFrameworkName(std::string_view name) {
  return name.starts_with("System.") || name.starts_with("Microsoft.");
}

bool isProgramsName(std::string_view name) {
  return name.find('.') != std::string_view::npos && name.find(' ') > name.find('.') &&
         !isFrameworkName(name) && !isTestFrameworkName(name);
}

}  // namespace

bool isTestFrameworkName(std::string_view name) {
  return std::ranges::any_of(kTestFrameworkNamespaces,
                             [&](std::string_view start) { return name.starts_with(start); });
}

bool isHeldByTestFramework(const Finding& finding) {
  const std::string_view holder = ownerInRoot(finding.holder);
  if (isTestFrameworkName(holder)) return true;
  if (isProgramsName(holder)) return false;
  if (mentionsTestFramework(finding.type)) return true;
  // The holder is the runtime's, so the nearest owner that is not decides.
  for (std::size_t step = finding.path.size(); step-- > 1;) {
    const std::string& owner = finding.path[step - 1].type;
    if (mentionsTestFramework(owner)) return true;
    if (!isFrameworkName(owner)) return false;
  }
  return !finding.path.empty() && isTestFrameworkName(ownerInRoot(finding.path.front().edge));
}

}  // namespace gcdump
