#include "analyzer/holders/naming.hpp"

#include <map>
#include <optional>

#include "analyzer/graph/retention.hpp"
#include "analyzer/graph/retention_path.hpp"
#include "analyzer/graph/type_traits.hpp"
#include "analyzer/holders/claims.hpp"
#include "analyzer/text/source_names.hpp"
#include "analyzer/text/type_names.hpp"

namespace gcdump {
namespace {

constexpr int kMaxStepsUp = 6;
/// A field of the program's that is this near is preferred to a library's static or a singleton that is
/// nearer.
constexpr int kStepsPastLibrary = 2;
/// A field through which more objects than this refer to each owner is its members' way back to it.
constexpr std::uint64_t kMaxReferrersPerOwner = 4;

/// What refers to these depends on what the program is waiting for at the moment.
bool isInPassing(std::string_view typeName) {
  return typeName == "System.Threading.ExecutionContext" || holdsAsyncCall(typeName) ||
         typeName.starts_with("System.Runtime.CompilerServices.AsyncHelpers.RuntimeAsyncTask<");
}

/// Climbs from a holder's owners towards the roots, a step at a time and along all references.
class NameSearch {
 public:
  NameSearch(const Heap& heap, ShapeId entry)
      : heap_(heap),
        snapshot_(heap.snapshot()),
        paths_(heap.paths()),
        tree_(ShapeTree::of(heap)),
        entry_(tree_.shapes[entry]),
        isList_(tree_.isLinked(entry) && !isEvent()),
        seen_(snapshot_.objects.size()) {
    const std::vector<ObjectId> objects = objectsOf(heap, std::span(&entry, 1));
    if (!isList_ && isSome(entry_.field) && paths_.shared.contains(entry_.example)) {
      // The search may have come to a collection by another field than its holder's.
      for (const auto& [source, target] : referencesInto(heap, {snapshot_.objects.size(), objects}, seen_)) {
        if (std::ranges::count(snapshot_.typeOf(source).slots, entry_.field) != 0) reach(source);
      }
      return;
    }
    for (const ObjectId object : objects) {
      if (isList_) reach(object);
      if (!paths_.startsPath(object)) reach(paths_.parents[object]);
    }
    // The search may have entered a doubly linked list anywhere.
    for (std::size_t next = 0; isList_ && next < frontier_.size(); ++next) {
      for (const ObjectId target : snapshot_.objects.targetsOf(frontier_[next])) {
        if (snapshot_.objects.types[target] == entry_.type) reach(target);
      }
    }
  }

  HolderName run() {
    HolderName name{placeName(heap_, entry_.holder)};
    bool isService = false;
    int lastStep = kMaxStepsUp;
    for (int step = 0; step < lastStep && !frontier_.empty(); ++step) {
      name.owners.push_back(frontier_.front());
      const HolderId service = isService ? kNone<HolderId> : singletonAtFrontier();
      if (isSome(service)) name.text = placeName(heap_, service);
      isService |= isSome(service);
      const std::optional<Candidate> best = climb();
      const FieldRank::Kind kind = best ? best->rank.kind : FieldRank::CompilerMade;
      // Anything may have a service in a field.
      if (best && kind <= (isService ? FieldRank::ProgramStatic : FieldRank::ProgramField))
        return {qualifiedFieldName(snapshot_, best->field), true, std::move(name.owners)};
      if (isService || kind == FieldRank::LibraryStatic)
        lastStep = std::min(lastStep, std::max(step + 1, kStepsPastLibrary));
      // A list is better known by the field that has its head than by its links, and so is a class that
      // extends a collection.
      if (best && (std::exchange(isList_, false) || name.text.starts_with("System.Collections.")) &&
          !isService)
        name.text = qualifiedFieldName(snapshot_, best->field);
    }
    return name;
  }

 private:
  struct Candidate {
    FieldRank rank;
    bool isFarEnd = false;
    FieldId field;

    auto order() const { return std::tuple(rank.kind, isFarEnd, rank); }
  };

  HolderId singletonAtFrontier() const {
    for (const ObjectId object : frontier_) {
      const ShapeId shape = tree_.shapeOf[object];
      if (tree_.isEntry(shape) && tree_.holderOf(shape).kind == HolderKind::Singleton)
        return tree_.shapes[shape].holder;
    }
    return kNone<HolderId>;
  }

  bool isEvent() const { return isSome(entry_.field) && snapshot_.fields[entry_.field].isEvent; }

  /// kNone for the inside of a container.
  FieldId fieldBetween(ObjectId source, ObjectId target) const {
    if (heap_.traits().isContainer(snapshot_.objects.types[source])) return kNone<FieldId>;
    return snapshot_.fieldOf(source, referenceBetween(snapshot_, source, target));
  }

  void reach(ObjectId object) {
    if (seen_.insert(object)) frontier_.push_back(object);
  }

  /// Moves the frontier to its referrers, and returns the best of the fields that refer to it.
  std::optional<Candidate> climb() {
    const std::vector<ObjectId> reached = std::exchange(frontier_, {});
    const BitSet<ObjectId> targets(snapshot_.objects.size(), reached);
    std::optional<Candidate> best;
    const auto offer = [&](FieldId field, bool isStatic) {
      const char* name = snapshot_.fields[field].name.c_str();
      const bool isFarEnd =
          isList_ && (strcasestr(name, "tail") != nullptr || strcasestr(name, "last") != nullptr);
      const Candidate candidate{rankOfField(heap_, field, isStatic), isFarEnd, field};
      if (!best || candidate.order() < best->order()) best = candidate;
    };
    for (const Root& root : snapshot_.roots) {
      if (isSome(root.field) && isSome(root.object) && targets.contains(root.object)) offer(root.field, true);
    }
    std::map<std::pair<FieldId, TypeId>, std::vector<ObjectId>> referrers;
    for (const auto& [source, target] : referencesInto(heap_, targets, seen_)) {
      const FieldId field = fieldBetween(source, target);
      referrers[{field, isSome(field) ? kNone<TypeId> : snapshot_.objects.types[source]}].push_back(source);
    }
    for (const auto& [way, sources] : referrers) {
      if (sources.size() > kMaxReferrersPerOwner * std::max<std::uint64_t>(entry_.starts, 1)) continue;
      if (isSome(way.first)) offer(way.first, false);
      for (const ObjectId source : sources) {
        if (!isInPassing(snapshot_.typeOf(source).name)) reach(source);
      }
    }
    return best;
  }

  const Heap& heap_;
  const Snapshot& snapshot_;
  const PathTree& paths_;
  const ShapeTree& tree_;
  const Shape& entry_;
  bool isList_;
  BitSet<ObjectId> seen_;
  std::vector<ObjectId> frontier_;
};

}  // namespace

std::string placeName(const Heap& heap, HolderId holder) {
  const Snapshot& snapshot = heap.snapshot();
  const ShapeTree& tree = ShapeTree::of(heap);
  const Holder& place = tree.holders[holder];
  const Shape& shape = tree.shapes[place.entry];
  if (isSome(place.field)) return qualifiedFieldName(snapshot, place.field);
  if (place.kind == HolderKind::Frozen) return "frozen objects";
  const std::string type = sourceTypeName(snapshot.types[shape.type].name);
  if (place.kind == HolderKind::Singleton) return "singleton " + type;
  if (!place.isRoot()) {
    const std::string owner = sourceTypeName(snapshot.types[tree.shapes[shape.parent].type].name);
    if (shape.via == ReferenceKind::Dependent) return "dependent handles keyed by " + owner;
    return shape.via == ReferenceKind::Loader ? "instances of " + owner : owner;
  }
  const Root& root = snapshot.roots[shape.root];
  if (root.kind == RootKind::FinalizerQueue) return "finalizer queue";
  if (root.kind == RootKind::Stack)
    return isSome(root.method) ? "local in " + methodName(snapshot, root.method) : "local " + type;
  if (root.kind == RootKind::Other)
    return (isSome(root.thread) ? "thread statics in " : "the runtime's ") + type;
  return std::string(rootKindName(root.kind)) + "s to " + type;
}

std::string holderName(const Heap& heap, HolderId holder) {
  const HolderId anchor = ShapeTree::of(heap).holders[holder].anchor;
  return placeName(heap, isSome(anchor) ? anchor : holder);
}

std::string startName(const Heap& heap, ShapeId shape) {
  const Shape& start = ShapeTree::of(heap).shapes[shape];
  const bool hasNoRoot =
      !isSome(start.root) && ShapeTree::of(heap).holderOf(shape).kind != HolderKind::Frozen;
  return hasNoRoot ? placeName(heap, start.holder) : rootName(heap.snapshot(), start.root);
}

HolderName findName(const Heap& heap, ShapeId shape) {
  const ShapeTree& tree = ShapeTree::of(heap);
  const TypeTraits& traits = heap.traits();
  const ShapeId entry = tree.entryOf(shape);
  const Shape& first = tree.shapes[entry];
  const Holder& holder = tree.holderOf(entry);
  const bool isEvent = isSome(holder.field) && heap.snapshot().fields[holder.field].isEvent;
  const bool isList = tree.isLinked(entry) && !isEvent;
  if (holder.isRoot() || (traits.isProgramField(holder.field) && !isList)) {
    const bool isLocal =
        holder.kind == HolderKind::Local && traits.isProgramMethod(heap.snapshot().roots[first.root].method);
    return {placeName(heap, first.holder),
            isLocal || (isSome(holder.field) &&
                        rankOfField(heap, holder.field, true).kind == FieldRank::ProgramStatic)};
  }
  if (heap.snapshot().provenance.has(Fact::Fields)) return NameSearch(heap, entry).run();
  // Without fields, a holder is named after its owner's type, and only statics have names of their own.
  const bool isOwners = traits.isProgramType(tree.shapes[first.parent].type);
  return {
      holderName(heap, first.holder), isOwners || isSome(holder.anchor), {tree.shapes[first.parent].example}};
}

}  // namespace gcdump
