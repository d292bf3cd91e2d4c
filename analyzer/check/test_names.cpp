#include "analyzer/check/test_names.hpp"

#include <map>

#include "analyzer/check/class_names.hpp"
#include "analyzer/holders/shape_tree.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxVictimsAsked = 1000;
/// From a victim up to the timer or registration that calls it.
constexpr int kMaxHopsUp = 4;
/// From an execution context through its map and the map's array.
constexpr int kMaxHopsToMark = 3;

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

  /// Tests may run side by side. Of the latest on each thread, that one is taken whose class ran most often
  /// when a victim was made, among the classes that the victims point to if there are any.
  void noteMarks(std::span<const std::uint32_t> marks) {
    std::map<std::uint32_t, std::size_t> latestOnThread;
    std::vector<std::vector<std::size_t>> running;
    std::map<std::string_view, std::set<std::size_t>> ofClass;
    std::uint32_t next = 0;
    for (const std::uint32_t mark : marks) {
      for (; next <= mark; ++next)
        latestOnThread[recording_.marks[next].thread] = recording_.marks[next].test;
      running.emplace_back();
      for (const auto& [thread, test] : latestOnThread) {
        if (test >= recording_.tests.size()) continue;
        running.back().push_back(test);
        ofClass[classOf(test)].insert(test);
      }
    }
    // What the victims say themselves is exact, so it is enough where it covers half of the occasions.
    if (tests_.size() * 2 >= marks.size()) return;
    for (const std::vector<std::size_t>& candidates : running) {
      if (candidates.empty()) continue;
      tests_.insert(recording_.tests[std::ranges::max(candidates, {}, [&](std::size_t test) {
        return std::tuple(classesSeen_.contains(std::string(classOf(test))), ofClass[classOf(test)].size(),
                          test);
      })]);
    }
  }

  std::vector<std::string> names() const {
    const auto& best = tests_.empty() ? classesSeen_ : tests_;
    return {best.begin(), best.end()};
  }

 private:
  std::string_view classOf(std::size_t test) const { return classes_.enclosing(recording_.tests[test]); }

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
  ClassNames classes_;
  std::set<std::string> tests_;
  std::set<std::string> classesSeen_;
};

}  // namespace

std::vector<std::string> testsBehind(const Finding& finding, const Heap& heap, const Recording& recording) {
  TestNamer namer(heap, recording);
  const ObjectId example = heap.snapshot().objectAt(finding.example);
  if (isSome(example) && heap.paths().isLive(example)) {
    // One field's victims may lie on several paths, as timers do in the queue of each processor.
    const ShapeTree& tree = ShapeTree::of(heap);
    const Shape& shown = tree.shapes[tree.shapeOf[example]];
    std::vector<ShapeId> shapes;
    for (const ShapeId shape : tree.shapes.ids()) {
      if (tree.shapes[shape].holder == shown.holder && tree.shapes[shape].type == shown.type)
        shapes.push_back(shape);
    }
    std::vector<ObjectId> victims = objectsOf(heap, shapes);
    // Timers of several kinds share a shape.
    if (victims.size() > finding.count) victims = {example};
    victims.resize(std::min(victims.size(), kMaxVictimsAsked));
    for (const ObjectId victim : victims) namer.askVictim(victim);
  }
  for (const Origin& origin : finding.origins) {
    for (const std::string& method : origin.stack) namer.noteMethod(method);
  }
  namer.noteMarks(finding.testsThatAdded);
  return namer.names();
}

}  // namespace gcdump
