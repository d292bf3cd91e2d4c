// Subscribers that an event keeps alive.
#include <fmt/core.h>

#include "analyzer/graph/retention.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

/// One instance that only an event holds is a singleton, and two may be. Instances that live on anyway are a
/// sign only in numbers.
constexpr std::uint64_t kMinOrphanedSubscribers = 3;
constexpr std::uint64_t kMinSubscribers = 100;
constexpr std::size_t kMaxOtherSubscribers = 3;

/// The subscriptions to one event with one type of target and one method.
struct Subscriptions {
  TypeId type = kNone<TypeId>;  ///< kNone for handlers that hold no instance.
  MethodId method = kNone<MethodId>;
  std::vector<ObjectId> handlers;
  std::vector<ObjectId> instances;  ///< Each once.
};

bool isClosureName(std::string_view name) {
  return name.find("<>c__DisplayClass") != std::string_view::npos;
}

/// kNone for a static method, a lambda that captures nothing, and the multicast delegate itself.
ObjectId targetOfHandler(const Snapshot& snapshot, ObjectId handler) {
  const std::span<const ObjectId> targets = snapshot.objects.targetsOf(handler);
  if (targets.empty() || targets.front() == handler) return kNone<ObjectId>;
  const Type& type = snapshot.typeOf(targets.front());
  return type.kind == TypeKind::Array || type.name.ends_with("<>c") ? kNone<ObjectId> : targets.front();
}

/// A closure stands for the program's object that it captured, if that is its own.
ObjectId subscriberBehind(const Inquiry& inquiry, ObjectId target) {
  if (!isClosureName(inquiry.snapshot.typeOf(target).name)) return target;
  for (const ObjectId captured : inquiry.snapshot.objects.targetsOf(target)) {
    const bool isOwn = inquiry.heap.paths().parents[captured] == target;
    if (isOwn && inquiry.traits.isUserType(inquiry.snapshot.objects.types[captured])) return captured;
  }
  return target;
}

/// The most numerous first.
std::vector<Subscriptions> subscriptionsOf(const Pile& pile) {
  const Inquiry& inquiry = pile.inquiry;
  const Snapshot& snapshot = inquiry.snapshot;
  // Handlers are folded into the shape of the multicast delegate, unless variance gave them another type.
  std::vector<ShapeId> handlers = pile.growth.entries;
  const ShapeId above = inquiry.tree.shapes[pile.item()].parent;
  for (const ShapeId shape : {pile.item(), above}) {
    if (isSome(shape) && inquiry.kindOf(shape) == TypeKind::Delegate) handlers.push_back(shape);
  }
  std::map<std::pair<TypeId, MethodId>, Subscriptions> groups;
  BitSet<ObjectId> seen(snapshot.objects.size());
  for (const ObjectId handler : objectsOf(inquiry.heap, handlers)) {
    const ObjectId target = targetOfHandler(snapshot, handler);
    const ObjectId subscriber = isSome(target) ? subscriberBehind(inquiry, target) : target;
    const MethodId* method = snapshot.details.delegateMethods.find(handler);
    const std::pair key(isSome(target) ? snapshot.objects.types[subscriber] : kNone<TypeId>,
                        method ? *method : kNone<MethodId>);
    Subscriptions& group = groups.try_emplace(key, Subscriptions{key.first, key.second}).first->second;
    group.handlers.push_back(handler);
    if (isSome(subscriber) && seen.insert(subscriber)) group.instances.push_back(subscriber);
  }
  std::vector<Subscriptions> sorted;
  sorted.reserve(groups.size());
  for (auto& [key, group] : groups) sorted.push_back(std::move(group));
  std::ranges::stable_sort(sorted, std::greater{}, [](const Subscriptions& group) {
    return std::pair(group.handlers.size(), group.instances.size());
  });
  return sorted;
}

/// The instances that would die with their subscriptions.
std::size_t countOrphans(const Heap& heap, const Subscriptions& group) {
  const PathTree& paths = heap.paths();
  const std::size_t objects = heap.snapshot().objects.size();
  const BitSet<ObjectId> handlers(objects, group.handlers);
  BitSet<ObjectId> heldElsewhere(objects);
  retentionOf(heap, group.handlers, [&](ObjectId /*keeper*/, std::span<const ObjectId> survivors) {
    for (const ObjectId survivor : survivors) heldElsewhere.insert(survivor);
  });
  return std::ranges::count_if(group.instances, [&](ObjectId instance) {
    const ObjectId parent = paths.parents[instance];  // The handler, or its closure.
    return (handlers.contains(parent) || handlers.contains(paths.parents[parent])) &&
           !heldElsewhere.contains(instance);
  });
}

bool areTooManySubscribed(const Inquiry& inquiry, const Subscriptions& group) {
  return inquiry.traits.isUserType(group.type) &&
         (group.handlers.size() >= kMinSubscribers ||
          countOrphans(inquiry.heap, group) >= kMinOrphanedSubscribers);
}

std::string throughMethod(const Snapshot& snapshot, const Subscriptions& group) {
  return isSome(group.method) ? " through " + methodName(snapshot, group.method) : "";
}

void explainRepeatedHandler(const Snapshot& snapshot, const Subscriptions& group, Finding& finding) {
  finding.rule = kRepeatedHandlerRuleName;
  finding.severity = Severity::Warning;
  finding.evidence = {fmt::format("A static handler is subscribed {} times{}. It keeps no instance alive.",
                                  formatCount(group.handlers.size()), throughMethod(snapshot, group))};
  finding.advice = "Subscribe once, since it runs once for each subscription.";
}

void explainSubscribers(const Pile& pile, const Subscriptions& group, Finding& finding) {
  const Inquiry& inquiry = pile.inquiry;
  const std::string type = sourceTypeName(inquiry.snapshot.types[group.type].name);
  // The holder is named after the program's own field, which may only lead to the event.
  const std::string event = holderMechanism(inquiry.heap, pile.growth.holder);
  const bool hasFields = inquiry.snapshot.provenance.has(Fact::Fields);
  if (!event.empty() && !hasFields) finding.holder = event;
  const std::string through =
      (event.empty() || !hasFields ? "" : " to " + event) + throughMethod(inquiry.snapshot, group);
  if (group.instances.size() * 2 < group.handlers.size()) {
    finding.evidence = {fmt::format("{} {} subscribed {} times{}.", formatCount(group.instances.size()), type,
                                    formatCount(group.handlers.size()), through)};
    finding.advice = "Subscribe once, or unsubscribe with -= before subscribing again.";
    return;
  }
  if (finding.type != type) {
    const ShapeId shape =
        pile.carried([&](ShapeId below) { return inquiry.tree.shapes[below].type == group.type; });
    if (isSome(shape)) inquiry.pointAt(finding, shape);
    finding.type = type;
    finding.count = group.instances.size();
    finding.countGrowth = std::min(finding.countGrowth, static_cast<std::int64_t>(finding.count));
  }
  finding.evidence = {fmt::format("{} {} subscribed{}.", countedVictims(finding),
                                  finding.count == 1 ? "is" : "are", through)};
  finding.advice = fmt::format("Unsubscribe with -= when the {} is done, for example in its Dispose.",
                               shortTypeName(type));
}

bool explainEvent(const Pile& pile, Finding& finding) {
  const Snapshot& snapshot = pile.inquiry.snapshot;
  std::vector<Subscriptions> groups = subscriptionsOf(pile);
  // The main group is that of the victims, unless those are only the delegates or their closures.
  const TypeId victims = pile.inquiry.tree.shapes[pile.victim()].type;
  std::stable_partition(groups.begin(), groups.end(),
                        [&](const Subscriptions& group) { return group.type == victims; });
  const Subscriptions& main = groups.front();

  if (!pile.hasGrown() && finding.severity != Severity::Leak && !areTooManySubscribed(pile.inquiry, main))
    return false;
  if (!isSome(main.type)) {
    explainRepeatedHandler(snapshot, main, finding);
    return true;
  }
  explainSubscribers(pile, main, finding);
  for (const Subscriptions& other :
       std::span(groups).subspan(1, std::min(groups.size() - 1, kMaxOtherSubscribers))) {
    if (other.instances.size() < kMinOrphanedSubscribers) continue;
    finding.evidence.push_back(fmt::format("So are {} {}{}.", formatCount(other.instances.size()),
                                           sourceTypeName(snapshot.types[other.type].name),
                                           throughMethod(snapshot, other)));
  }
  return true;
}

bool isEvent(const Pile& pile) {
  const Inquiry& inquiry = pile.inquiry;
  if (inquiry.kindOf(pile.entry()) != TypeKind::Delegate) return false;
  const FieldId field = inquiry.tree.shapes[pile.entry()].field;
  const bool isMulticast = std::ranges::any_of(inquiry.childrenOf(pile.entry()), [&](ShapeId child) {
    return inquiry.kindOf(child) == TypeKind::Array;
  });
  const bool isOfInterest =
      pile.hasGrown() || pile.hasUserVictims() || inquiry.tree.shapes[pile.item()].count >= kMinSubscribers;
  return isOfInterest && (isMulticast || (isSome(field) && inquiry.snapshot.fields[field].isEvent));
}

bool isStaticEvent(const Pile& pile) {
  return isEvent(pile) && isStatic(pile.inquiry.rootKindOf(pile.entry()));
}

}  // namespace

const PileRule kStaticEventRule{"static-event", kMinOrphanedSubscribers, isStaticEvent, explainEvent};
const PileRule kInstanceEventRule{"instance-event", kMinOrphanedSubscribers, isEvent, explainEvent};

}  // namespace gcdump
