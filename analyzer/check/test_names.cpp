#include "analyzer/check/test_names.hpp"

#include "analyzer/check/test_classes.hpp"
#include "analyzer/holders/shape_tree.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxVictimsAsked = 1000;
/// From a victim up to the timer or registration that calls it.
constexpr int kMaxHopsUp = 4;
/// From an execution context through its map and the map's array.
constexpr int kMaxHopsToMark = 3;
constexpr std::size_t kMaxClassesNamed = 3;

class TestNamer {
 public:
  TestNamer(const Heap& heap, const Recording& recording)
      : heap_(heap),
        snapshot_(heap.snapshot()),
        recording_(recording),
        known_(recording.tests.begin(), recording.tests.end()),
        classes_(recording.testClasses) {}

  void askVictim(ObjectId victim) {
    for (const ObjectId part : snapshot_.objects.targetsOf(victim).first(
             std::min(snapshot_.objects.targetsOf(victim).size(), kMaxVictimsAsked))) {
      noteType(part);
    }
    ObjectId object = victim;
    for (int hop = 0; hop <= kMaxHopsUp; ++hop, object = heap_.paths().parents[object]) {
      noteType(object);
      if (const MethodId* method = snapshot_.details.delegateMethods.find(object);
          method != nullptr && isSome(*method)) {
        noteMethod(methodName(snapshot_, *method));
      }
      // What lies above a collection is shared with other victims.
      if (snapshot_.typeOf(object).kind == TypeKind::Array || noteCapturedContext(object)) return;
    }
  }

  void noteMethod(std::string_view method) {
    if (const std::size_t in = method.rfind(" in "); in != std::string_view::npos)
      method.remove_prefix(in + 4);
    if (known_.contains(method)) tests_.emplace(method);
    noteClass(method);
  }

  std::vector<std::string> names() const {
    const auto& best = tests_.empty() ? classesSeen_ : tests_;
    return {best.begin(), best.end()};
  }

 private:
  void noteClass(std::string_view name) {
    if (const std::string_view enclosing = classes_.enclosing(name); !enclosing.empty())
      classesSeen_.emplace(enclosing);
  }

  void noteType(ObjectId object) { noteClass(snapshot_.typeOf(object).name); }

  bool noteCapturedContext(ObjectId owner) {
    std::vector<ObjectId> level;
    std::ranges::copy_if(snapshot_.objects.targetsOf(owner), std::back_inserter(level), [&](ObjectId target) {
      return snapshot_.typeOf(target).name == "System.Threading.ExecutionContext";
    });
    const bool hasContext = !level.empty();
    for (int hop = 0; hop < kMaxHopsToMark; ++hop) {
      std::vector<ObjectId> next;
      for (const ObjectId object : level) {
        for (const ObjectId target : snapshot_.objects.targetsOf(object)) {
          const std::string& type = snapshot_.typeOf(target).name;
          if (type == "GcDump.Hook.TestMark") noteMark(target);
          if (type.find("AsyncLocalValueMap") != std::string::npos || type.ends_with(">[]"))
            next.push_back(target);
        }
      }
      level = std::move(next);
    }
    return hasContext;
  }

  /// See TestMark.cs.
  void noteMark(ObjectId mark) {
    constexpr std::uint64_t kBase = 64;
    std::uint64_t index = 0;
    for (const ObjectId digit : snapshot_.objects.targetsOf(mark))
      index = index * kBase + snapshot_.objects.lengths[digit];
    if (index < recording_.tests.size()) tests_.insert(recording_.tests[index]);
  }

  const Heap& heap_;
  const Snapshot& snapshot_;
  const Recording& recording_;
  std::set<std::string_view> known_;
  TestClasses classes_;
  std::set<std::string> tests_;
  std::set<std::string> classesSeen_;
};

}  // namespace

std::vector<std::string> testsBehind(const Finding& finding, const Heap& heap, const Recording& recording) {
  TestNamer namer(heap, recording);
  const ObjectId example = heap.snapshot().objectAt(finding.example);
  if (isSome(example) && heap.paths().isLive(example)) {
    const ShapeId shape = ShapeTree::of(heap).shapeOf[example];
    std::vector<ObjectId> victims = objectsOf(heap, std::span(&shape, 1));
    victims.resize(std::min(victims.size(), kMaxVictimsAsked));
    for (const ObjectId victim : victims) namer.askVictim(victim);
  }
  for (const Origin& origin : finding.origins) {
    for (const std::string& method : origin.stack) namer.noteMethod(method);
  }
  return namer.names();
}

std::vector<std::string> classesRunningIn(const Recording& recording,
                                          const std::vector<IdRange<std::size_t>>& intervals) {
  const TestClasses classes(recording.testClasses);
  std::set<std::string_view> common;
  for (const IdRange<std::size_t>& interval : intervals) {
    std::set<std::string_view> ran;
    for (std::size_t test = interval.first; test < std::min(interval.last, recording.tests.size()); ++test) {
      const std::string_view name = classes.enclosing(recording.tests[test]);
      if (&interval == &intervals.front() || common.contains(name)) ran.insert(name);
    }
    common = std::move(ran);
  }
  if (common.size() > kMaxClassesNamed || common.contains("")) return {};
  return {common.begin(), common.end()};
}

}  // namespace gcdump
