#include "analyzer/check/finished_tests.hpp"

#include <fmt/core.h>

#include <map>

#include "analyzer/check/policy.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "analyzer/holders/naming.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// What the program itself keeps alive. Mocking and assertion libraries remember the latest test in thread
/// statics and async locals, which the next test replaces.
PathTree programsOwnPaths(const Heap& heap, const TestSupport& support) {
  const Snapshot& snapshot = heap.snapshot();
  BitSet<TypeId> passed(snapshot.types.size());
  for (const TypeId type : snapshot.types.ids()) {
    const std::string& name = snapshot.types[type].name;
    const bool isThreadsOwn =
        name == "System.Threading.ExecutionContext" || name.starts_with("System.Threading.ThreadLocal<");
    if (isThreadsOwn || support.owns(name)) passed.insert(type);
  }
  const auto isFrameworks = [&](TypeId type) { return isSome(type) && passed.contains(type); };
  std::vector<RootId> roots;
  for (const RootId id : snapshot.roots.ids()) {
    const Root& root = snapshot.roots[id];
    if (root.kind == RootKind::Stack || root.kind == RootKind::ThreadStatic ||
        root.kind == RootKind::FinalizerQueue ||
        (isSome(root.field) && isFrameworks(snapshot.fields[root.field].declaringType))) {
      roots.push_back(id);
    }
  }
  return PathTree::buildWithout(heap, instancesOf(heap, isFrameworks), roots);
}

class FinishedTestFinder {
 public:
  FinishedTestFinder(const Heap& heap, const ClassNames& classes, const TestSupport& support)
      : heap_(heap), snapshot_(heap.snapshot()), classes_(classes), own_(programsOwnPaths(heap, support)) {}

  /// By the name of the holder.
  std::map<std::string, std::vector<ObjectId>> group(const std::vector<ObjectId>& instances) const {
    const ShapeTree& tree = ShapeTree::of(heap_);
    const PathTree& paths = heap_.paths();
    std::map<std::string, std::vector<ObjectId>> groups;
    for (const ObjectId instance : instances) {
      if (!own_.isLive(instance)) continue;
      const ObjectId entry = entryOf(instance);
      const bool isUsualPath = paths.parents[entry] == own_.parents[entry];
      groups[isUsualPath ? holderName(heap_, tree.shapes[tree.shapeOf[entry]].holder) : rootOf(entry)]
          .push_back(instance);
    }
    return groups;
  }

  Finding describe(const std::string& holder, const std::vector<ObjectId>& instances) const {
    Finding finding{.rule = kFinishedTestRule, .holder = holder};
    describeVictims(finding, heap_, instances);
    const ObjectId example = snapshot_.objectAt(finding.example);
    if (own_.pathTo(example) != heap_.paths().pathTo(example))
      finding.path = retentionPath(heap_, own_, example);
    const auto isOtherClass = [&](ObjectId instance) {
      return snapshot_.objects.types[instance] != snapshot_.objects.types[example];
    };
    if (std::ranges::any_of(instances, isOtherClass)) finding.type = "test classes";

    finding.notes = {fmt::format("It still holds {} of {} after the last test.",
                                 formatQuantity(instances.size(), "instance"), finding.type)};
    if (waitsForTimeout(finding.path)) {
      finding.advice = "A delay or a timeout still runs. Cancel or dispose it when the test ends.";
    } else if (instances.size() > 1 || isRegistered(finding.path)) {
      finding.severity = Severity::Leak;
      finding.advice =
          "Undo the subscription or registration when the test ends, in Dispose or a teardown method.";
    } else {
      finding.advice = "The field holds only the latest test that set it. Clear it when that test ends.";
    }
    return finding;
  }

 private:
  /// The instance, or the closure or state machine of its own through which it is held.
  ObjectId entryOf(ObjectId object) const {
    while (!own_.startsPath(object) &&
           !classes_.enclosing(snapshot_.typeOf(own_.parents[object]).name).empty()) {
      object = own_.parents[object];
    }
    return object;
  }

  std::string rootOf(ObjectId object) const {
    const RootId* root = own_.roots.find(own_.pathTo(object).front());
    if (root != nullptr && isSome(snapshot_.roots[*root].field)) {
      return qualifiedFieldName(snapshot_, snapshot_.roots[*root].field);
    }
    return rootName(snapshot_, root != nullptr ? *root : kNone<RootId>);
  }

  /// Whether such a timer has fired by the last dump depends on how early in the run its test came.
  static bool waitsForTimeout(const RetentionPath& path) {
    const auto isTimeout = [](const PathStep& timer, const PathStep& state) {
      return timer.type == "System.Threading.TimerQueueTimer" &&
             state.type.starts_with("System.Threading.") &&
             (state.type.ends_with("CancellationTokenSource") ||
              state.type.find(".DelayPromise") != std::string::npos);
    };
    return std::ranges::adjacent_find(path, isTimeout) != path.end();
  }

  /// Whether one more test would add to the holder, where it would replace the value of a plain field. A
  /// collection that lies deeper may have come with the latest test's own objects.
  bool isRegistered(const RetentionPath& path) const {
    const auto isCollection = [&](const PathStep& step) {
      return (&step == &path.front() && step.type.starts_with("System.Collections.")) ||
             step.type.starts_with("System.Threading.Timer") || step.type.ends_with(".CallbackNode");
    };
    const auto isEventOnPath = [&](const Field& field) {
      return field.isEvent && std::ranges::any_of(path, [&](const PathStep& step) {
               return step.edge.ends_with("." + field.name);
             });
    };
    return std::ranges::any_of(path, isCollection) || std::ranges::any_of(snapshot_.fields, isEventOnPath);
  }

  const Heap& heap_;
  const Snapshot& snapshot_;
  const ClassNames& classes_;
  PathTree own_;
};

}  // namespace

std::vector<Finding> findFinishedTests(const Heap& heap, const ClassNames& classes,
                                       const TestSupport& support, const std::vector<Finding>& known) {
  const std::vector<ObjectId> instances =
      instancesOf(heap, [&](TypeId type) { return classes.contains(heap.snapshot().types[type].name); });
  if (instances.empty()) return {};
  const FinishedTestFinder finder(heap, classes, support);
  std::vector<Finding> findings;
  for (const auto& group : finder.group(instances)) {
    Finding finding = finder.describe(group.first, group.second);
    // Below a known leak's victims, the path starts like that leak's own.
    const auto explains = [&](const Finding& leak) {
      const auto isAlike = [](const PathStep& one, const PathStep& other) {
        return one.edge == other.edge && one.type == other.type;
      };
      return leak.severity == Severity::Leak && !leak.path.empty() &&
             std::ranges::mismatch(leak.path, finding.path, isAlike).in1 == leak.path.end();
    };
    if (std::ranges::none_of(known, explains)) findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace gcdump
