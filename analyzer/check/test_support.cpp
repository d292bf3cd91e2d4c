#include "analyzer/check/test_support.hpp"

#include "analyzer/graph/type_traits.hpp"

namespace gcdump {
namespace {

constexpr const char* kSupportWord = "test-support";

/// "static A.B" and "local in A.B (thread 1)" are A's.
std::string_view ownerInRoot(std::string_view root) {
  for (const std::string_view lead :
       {"threads ", "thread ", "static ", "singleton ", "locals ", "local ", "in ", "lambda ", "in "}) {
    if (root.starts_with(lead)) root.remove_prefix(lead.size());
  }
  return root;
}

bool isRuntimesName(std::string_view name) {
  return name.starts_with("System.") || name.starts_with("Microsoft.");
}

std::vector<std::string> programsClassesIn(const Heap& heap) {
  std::vector<std::string> names;
  for (const TypeId type : heap.snapshot().types.ids()) {
    const std::string& name = heap.snapshot().types[type].name;
    if (heap.traits().isProgramType(type)) names.push_back(name.substr(0, name.find('<')));
  }
  return names;
}

}  // namespace

TestSupport::TestSupport(const Heap& heap, std::span<const Pattern> ownRows)
    : snapshot_(heap.snapshot()), programs_(programsClassesIn(heap)) {
  const auto asksForSupport = [](const Pattern::Condition& condition) {
    return condition.aspect == Aspect::Is && std::ranges::count(condition.globs, kSupportWord) != 0;
  };
  for (const std::span<const Pattern> rows : {ownRows, std::span<const Pattern>(builtInPatterns())}) {
    std::ranges::copy_if(rows, std::back_inserter(rows_), [&](const Pattern& row) {
      return std::ranges::any_of(row.conditions, asksForSupport);
    });
  }
}

bool TestSupport::owns(std::string_view name) const {
  Description description;
  description.addWord(Aspect::Is, kSupportWord);
  description.addType(Aspect::Owner, name, !programs_.enclosing(name).empty());
  return std::ranges::any_of(rows_, [&](const Pattern& row) { return row.matches(description); });
}

/// A runtime's generic type, such as the box of an async method, belongs to whoever its arguments do.
bool TestSupport::isMentionedIn(std::string_view type) const {
  for (std::size_t start = 0; start < type.size();
       start = std::min(type.find_first_of("< ", start), type.size()) + 1) {
    if (owns(type.substr(start, type.find_first_of("<>,", start) - start))) return true;
  }
  return false;
}

/// By the nearest object in it whose type is not the runtime's.
bool TestSupport::ownsContentsOf(ObjectId victim) const {
  constexpr std::size_t kMostSearched = 32;
  std::vector<ObjectId> near = {victim};
  for (std::size_t next = 0; next < near.size(); ++next) {
    const std::string& type = snapshot_.typeOf(near[next]).name;
    if (isMentionedIn(type) || !isRuntimesName(type)) return isMentionedIn(type);
    for (const ObjectId part : snapshot_.objects.targetsOf(near[next])) {
      if (near.size() < kMostSearched && std::ranges::count(near, part) == 0) near.push_back(part);
    }
  }
  return false;
}

bool TestSupport::holds(const Finding& finding) const {
  const std::string_view holder = ownerInRoot(finding.holder);
  if (owns(holder) || (!finding.place.empty() && owns(ownerInRoot(finding.place)))) return true;
  const bool isMember = holder.find('.') != std::string_view::npos && holder.find(' ') > holder.find('.');
  if ((isMember && !isRuntimesName(holder)) || !finding.callback.empty()) return false;
  if (isMentionedIn(finding.type)) return true;
  // The holder is the runtime's, so the nearest owner that is not decides.
  for (std::size_t step = finding.path.size(); step-- > 1;) {
    const std::string& owner = finding.path[step - 1].type;
    if (isMentionedIn(owner)) return true;
    if (!isRuntimesName(owner)) return false;
  }
  const std::string_view root = finding.path.empty() ? "" : ownerInRoot(finding.path.front().edge);
  if (!root.starts_with("System.Threading.ThreadLocal<")) return owns(root);
  // Only its own values keep this ThreadLocal alive, so its owner is behind them.
  const ObjectId victim = snapshot_.objectAt(finding.example);
  return isSome(victim) && ownsContentsOf(victim);
}

}  // namespace gcdump
