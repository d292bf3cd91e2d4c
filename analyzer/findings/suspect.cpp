#include "analyzer/findings/suspect.hpp"

#include "analyzer/findings/inquiry.hpp"
#include "analyzer/history/identity.hpp"
#include "analyzer/holders/claims.hpp"
#include "analyzer/holders/shape_path.hpp"
#include "analyzer/text/source_names.hpp"
#include "analyzer/text/type_names.hpp"

namespace gcdump {
namespace {

/// Bounds on how far to look from a member. A callback is a few objects away.
constexpr std::size_t kMaxTypesCarried = 200;
constexpr std::size_t kMaxObjectsNearMember = 24;
constexpr std::size_t kMembersToAsk = 64;
constexpr std::size_t kOwnersAbove = 3;
constexpr std::size_t kFewestOfAKind = 5;
/// A limit in bytes, or one that is meant as "never", bounds nothing that matters.
constexpr std::uint64_t kMaxDeclaredLimit = 200'000;

/// The shapes of one holder and type.
struct Kind {
  std::vector<ShapeId> shapes;  ///< The largest first.
  std::uint64_t count = 0;
  /// How many of them came between the dumps, if the holder grew, and else all.
  std::uint64_t weight = 0;
  std::uint64_t items = 0;  ///< Likewise.
};

class Examiner {
 public:
  Examiner(const Inquiry& inquiry, HolderId holder, std::vector<ObjectId> only = {})
      : inquiry_(inquiry),
        snapshot_(inquiry.snapshot),
        traits_(inquiry.traits),
        tree_(inquiry.tree),
        suspect_{inquiry.ledger.accountOf(inquiry.tree.holders[holder].entry), holder} {
    const Holding& first = inquiry.ledger.holdingOf(suspect_.holder, 0);
    const Holding& last = inquiry.ledger.holdingOf(suspect_.holder, inquiry.ledger.dumps() - 1);
    goesByGrowth_ = last.objects > first.objects || last.items > first.items;
    suspect_.only = std::move(only);
    for (const ObjectId member : suspect_.only) {
      for (const ObjectId part : partsOf(member)) ++share_[tree_.shapeOf[part]];
    }
  }

  /// The members of `whole` by the method that they call. Those of rare methods are together.
  std::vector<std::vector<ObjectId>> groupByCallback(const Suspect& whole) {
    std::vector<ShapeId> shapes;
    std::ranges::copy_if(inquiry_.ledger.shapesOf(whole.holder), std::back_inserter(shapes),
                         [&](ShapeId shape) { return inquiry_.kindOf(shape) == TypeKind::Delegate; });
    std::map<std::string, std::vector<ObjectId>> byMethod;
    for (const ObjectId member : objectsOf(inquiry_.heap, shapes.empty() ? whole.members : shapes)) {
      const auto isArray = [&](ObjectId part) { return snapshot_.typeOf(part).kind == TypeKind::Array; };
      // An event's own delegate only lists the others.
      if (!shapes.empty() && std::ranges::any_of(snapshot_.objects.targetsOf(member), isArray)) continue;
      const ObjectId caller = callerNear(member);
      byMethod[isSome(caller) ? methodCalledBy(caller) : librarysCallbackOf(member)].push_back(member);
    }
    std::vector<std::vector<ObjectId>> groups(1);
    for (auto& [method, members] : byMethod) {
      std::ranges::copy(members, std::back_inserter(members.size() < kFewestOfAKind ? groups.front()
                                                                                    : groups.emplace_back()));
    }
    std::erase(groups, std::vector<ObjectId>{});
    return groups;
  }

  Suspect run() && {
    chooseMembers();
    findCarried();
    suspect_.name = findName(inquiry_.heap, suspect_.member());
    findCallback();
    if (!inquiry_.series.testStarts.empty()) {
      suspect_.leftovers =
          leftoversIn(inquiry_, suspect_.holder,
                      share_.empty() ? objectsOf(inquiry_.heap, inquiry_.ledger.shapesOf(suspect_.holder))
                                     : suspect_.only);
    }
    suspect_.isPrograms = suspect_.name.isPrograms || !suspect_.callback.empty() ||
                          traits_.isProgramType(typeOf(suspect_.victim()));
    suspect_.pattern = findPattern(describe(), inquiry_.options.patterns);
    for (const Kind& kind : carried_) {
      if (!traits_.isProgramType(typeOf(suspect_.victim())) &&
          matchesGlob(suspect_.pattern.victim, classNameOf(typeOf(kind).name)))
        suspect_.victims = kind.shapes;
    }
    // Many kinds of thing in one place, a few of each, are no misuse of it.
    suspect_.isPrograms |= !suspect_.pattern.isGeneric && !suspect_.pattern.excuses() && members_.weight > 1;
    suspect_.declaredLimit = declaredLimit();
    return std::move(suspect_);
  }

 private:
  TypeId typeOf(ShapeId shape) const { return tree_.shapes[shape].type; }
  const Type& typeOf(const Kind& kind) const { return snapshot_.types[typeOf(kind.shapes.front())]; }
  ShapeId entry() const { return tree_.entryOf(suspect_.member()); }
  bool isOfMember(const Shape& shape) const { return std::ranges::count(members_.shapes, shape.parent) != 0; }

  /// What an array has room for, if it is never replaced by a longer one: its field is read-only, or it had
  /// this length while it was less than half full, which one that doubles never is. Else 0.
  std::uint64_t fixedCapacity() const {
    const Shape& array = tree_.shapes[entry()];
    const Type& type = snapshot_.types[array.type];
    if (type.kind != TypeKind::Array || tree_.holders[suspect_.holder].kind == HolderKind::Handles ||
        array.count != 1)
      return 0;
    const std::uint64_t capacity = snapshot_.provenance.has(Fact::Lengths)
                                       ? snapshot_.objects.lengths[array.example] * type.slots.size()
                                       : array.bytes / sizeof(Address);
    // Even a read-only field has another array in each new owner, as an immutable collection's has.
    const auto members = inquiry_.series.after().census.ageGroupsOf(suspect_.holder);
    if (!members.empty() && members.back().age > agesOf(inquiry_.heap)[array.example]) return 0;
    bool isFixed = isSome(array.field) && snapshot_.fields[array.field].isReadOnly;
    for (std::size_t dump = 0; dump < inquiry_.ledger.dumps(); ++dump) {
      const Content then = inquiry_.ledger.contentOf(entry(), dump);
      if (then.count == 1 && then.bytes != array.bytes) return 0;
      isFixed |= then.bytes == array.bytes && inquiry_.ledger.holdingOf(suspect_.holder, dump).objects * 2 *
                                                      std::max<std::size_t>(type.slots.size(), 1) <
                                                  capacity;
    }
    return isFixed && inquiry_.ledger.holdingOf(suspect_.holder, inquiry_.ledger.dumps() - 1).items == 0
               ? capacity
               : 0;
  }

  std::uint64_t declaredLimit() const {
    constexpr std::size_t kOwnersToAsk = 2;
    const Shape& first = tree_.shapes[entry()];
    std::vector<ObjectId> asked = suspect_.name.owners;
    asked.resize(std::min(asked.size(), kOwnersToAsk));
    asked.push_back(first.example);
    if (isSome(first.parent)) asked.push_back(tree_.shapes[first.parent].example);
    std::uint64_t limit = fixedCapacity();
    for (const ObjectId object : asked)
      limit = std::max(limit, declaredLimitOf(snapshot_, object) * first.starts);
    return limit <= kMaxDeclaredLimit ? limit : 0;
  }

  /// The member, and the nearest objects that only it leads to, without the next member.
  std::vector<ObjectId> partsOf(ObjectId member) const {
    std::vector<ObjectId> parts = {member};
    for (std::size_t next = 0; next < std::min(parts.size(), kMaxObjectsNearMember); ++next) {
      const std::span<const ObjectId> targets = snapshot_.objects.targetsOf(parts[next]);
      for (const ObjectId target : targets.first(std::min(targets.size(), kMaxObjectsNearMember))) {
        if (inquiry_.heap.paths().parents[target] == parts[next] && target != parts[next] &&
            snapshot_.objects.types[target] != snapshot_.objects.types[member])
          parts.push_back(target);
      }
    }
    return parts;
  }

  std::vector<Kind> kindsAmong(std::span<const ShapeId> shapes) const {
    std::map<std::pair<HolderId, std::string_view>, Kind> kinds;
    for (const ShapeId shape : shapes) {
      if (!share_.empty() && !share_.contains(shape)) continue;
      Kind& kind = kinds[{tree_.shapes[shape].holder, inquiry_.typeNameOf(shape)}];
      kind.shapes.push_back(shape);
      kind.count += share_.empty() ? tree_.shapes[shape].count : share_.at(shape);
    }
    std::vector<Kind> found;
    for (auto& [key, kind] : kinds) {
      std::ranges::stable_sort(kind.shapes, std::greater{},
                               [&](ShapeId shape) { return tree_.shapes[shape].count; });
      const Content last = inquiry_.ledger.contentOf(kind.shapes.front(), inquiry_.ledger.dumps() - 1);
      const Content first =
          goesByGrowth_ && share_.empty() ? inquiry_.ledger.contentOf(kind.shapes.front(), 0) : Content{};
      kind.weight = std::min(kind.count, last.count - std::min(last.count, first.count));
      kind.items = last.items - std::min(last.items, first.items);
      found.push_back(std::move(kind));
    }
    return found;
  }

  void chooseMembers() {
    const std::vector<Kind> kinds = kindsAmong(inquiry_.ledger.shapesOf(suspect_.holder));
    const std::uint64_t most = std::max(std::ranges::max(kinds, {}, &Kind::weight).weight,
                                        std::ranges::max(kinds, {}, &Kind::items).items);
    // A dictionary's values say more than its keys and nodes, though all three grow alike. A list of numbers
    // is named for itself.
    members_ = std::ranges::max(kinds, {}, [&](const Kind& kind) {
      const Shape& shape = tree_.shapes[kind.shapes.front()];
      const bool isMajor = kind.weight > 0 && kind.weight * 4 >= most && !traits_.isBuffer(shape.type) &&
                           !(isSome(shape.parent) && traits_.isBuffer(typeOf(shape.parent)));
      const bool isThing = !traits_.isContainer(shape.type) || shape.totalBytes == shape.bytes;
      return std::tuple(isMajor, isMajor ? 0 : kind.items, isMajor && traits_.isProgramType(shape.type),
                        isMajor && isThing, !isMajor && tree_.isEntry(kind.shapes.front()),
                        shape.totalBytes / std::max<std::uint64_t>(shape.count, 1) * kind.weight);
    });
    suspect_.members = suspect_.victims = members_.shapes;
    std::ranges::copy_if(kinds, std::back_inserter(beside_),
                         [&](const Kind& kind) { return kind.weight * 4 >= members_.weight; });
  }

  /// What at least half of the members lead to, the nearest first. The first of the program's types is the
  /// victim.
  void findCarried() {
    carried_ = {members_};
    for (std::size_t next = 0; next < std::min(carried_.size(), kMaxTypesCarried) && members_.weight > 1;
         ++next) {
      std::vector<ShapeId> children;
      for (const ShapeId shape : carried_[next].shapes)
        std::ranges::copy(inquiry_.childrenOf(shape), std::back_inserter(children));
      for (Kind& kind : kindsAmong(children)) {
        if (kind.weight * 2 >= members_.weight) carried_.push_back(std::move(kind));
      }
    }
    for (const bool takesClosures : {false, true}) {
      const auto own = std::ranges::find_if(carried_, [&](const Kind& kind) {
        return traits_.isProgramType(typeOf(kind.shapes.front())) &&
               (takesClosures || !isCompilerMade(typeOf(kind).name));
      });
      if (own == carried_.end()) continue;
      suspect_.victims = own->shapes;
      return;
    }
    // One kind of a library's timers is known by its state.
    for (const Kind& kind : carried_) {
      const Shape& shape = tree_.shapes[kind.shapes.front()];
      if (!share_.empty() && isOfMember(shape) && isSome(shape.field) &&
          snapshot_.fields[shape.field].name == "_state")
        suspect_.victims = kind.shapes;
    }
  }

  /// Empty unless the object is a delegate to the program's own code, or such a method that is suspended.
  std::string methodCalledBy(ObjectId object) {
    const TypeId type = snapshot_.objects.types[object];
    if (snapshot_.types[type].kind == TypeKind::Delegate) {
      const MethodId* method = snapshot_.details.delegateMethods.find(object);
      return method != nullptr && traits_.isProgramMethod(*method) ? methodName(snapshot_, *method) : "";
    }
    constexpr std::uint32_t kTaskHasEnded = 0x200000 | 0x400000 | 0x1000000;
    const std::string method = suspendedMethodOf(snapshot_.types[type].name);
    const std::uint32_t* state = snapshot_.details[FieldFact::TaskState].find(object);
    if (method.empty() || (state != nullptr && (*state & kTaskHasEnded) != 0)) return "";
    const auto [known, isNew] = suspendedMethods_.try_emplace(type);
    if (isNew && traits_.isProgramName(method)) known->second = method;
    return known->second;
  }

  /// Tells a library's heartbeats from its timeouts, which come and go beside them.
  std::string librarysCallbackOf(ObjectId member) const {
    for (const ObjectId target : snapshot_.objects.targetsOf(member)) {
      const MethodId* method = snapshot_.details.delegateMethods.find(target);
      if (method != nullptr && isSome(*method)) return methodName(snapshot_, *method);
    }
    return "";
  }

  /// The object that calls the program, among those that only this member leads to. kNone if there is none.
  ObjectId callerNear(ObjectId member) {
    const PathTree& paths = inquiry_.heap.paths();
    if (!paths.startsPath(member) && snapshot_.typeOf(paths.parents[member]).kind == TypeKind::Delegate &&
        !methodCalledBy(paths.parents[member]).empty())
      return paths.parents[member];
    std::vector<ObjectId> near = {member};
    for (std::size_t next = 0; next < std::min(near.size(), kMaxObjectsNearMember); ++next) {
      if (!methodCalledBy(near[next]).empty()) return near[next];
      if (traits_.isProgramType(snapshot_.objects.types[near[next]])) continue;
      const std::span<const ObjectId> targets = snapshot_.objects.targetsOf(near[next]);
      for (const ObjectId target : targets.first(std::min(targets.size(), kMaxObjectsNearMember))) {
        const bool isPart = paths.parents[target] == near[next] &&
                            snapshot_.objects.types[target] != snapshot_.objects.types[member];
        if (isPart || snapshot_.typeOf(target).kind == TypeKind::Delegate) near.push_back(target);
      }
    }
    return kNone<ObjectId>;
  }

  void findCallback() {
    std::map<std::pair<std::string, bool>, std::uint64_t> votes;
    for (const ObjectId member : evenSample(
             share_.empty() ? objectsOf(inquiry_.heap, suspect_.members) : suspect_.only, kMembersToAsk)) {
      const ObjectId caller = callerNear(member);
      ++votes[isSome(caller)
                  ? std::pair(methodCalledBy(caller), snapshot_.typeOf(caller).kind != TypeKind::Delegate)
                  : std::pair("", false)];
    }
    if (!votes.empty()) std::tie(suspect_.callback, isSuspended_) = commonest(votes);
  }

  /// Of members that are delegates. A static handler refers to itself, and a lambda that captures nothing to
  /// the compiler's one instance.
  bool hasTargets() const {
    const Shape& member = tree_.shapes[suspect_.member()];
    const ObjectId handler = isSome(member.foldedExample) ? member.foldedExample : member.example;
    const std::span<const ObjectId> targets = snapshot_.objects.targetsOf(handler);
    return !targets.empty() && targets.front() != handler &&
           !snapshot_.typeOf(targets.front()).name.ends_with("<>c");
  }

  /// Whether it is a dictionary that gains keys which are types or their members. One whose values get longer
  /// is not bounded by the code.
  bool isKeyedByCode() const {
    constexpr std::uint64_t kMostPerKey = 50;
    if (suspect_.leftovers) return suspect_.leftovers->areKeyedByCode;
    if (!namesOnlyCode(keyTypeOf(inquiry_.typeNameOf(entry())))) return false;
    const auto added = [&](const auto& figure) {
      const std::uint64_t now = figure(inquiry_.ledger.dumps() - 1);
      return now - std::min(now, goesByGrowth_ ? figure(0) : 0);
    };
    const auto objects = [&](std::size_t dump) {
      return inquiry_.ledger.holdingOf(suspect_.holder, dump).objects;
    };
    const auto keys = [&](std::size_t dump) { return inquiry_.ledger.contentOf(entry(), dump).items; };
    // A .gcdump does not say how many keys there are.
    return added(objects) <= kMostPerKey * std::max<std::uint64_t>(added(keys), keys(0) == 0 ? 1 : 0);
  }

  /// Whether half of the members belong to dead objects, whose finalizers may release them.
  bool areAbandoned() const {
    const PathTree& paths = inquiry_.heap.paths();
    const BitSet<ShapeId> shapes(tree_.shapes.size(), suspect_.members);
    std::uint64_t owned = 0;
    for (const ObjectId owner : snapshot_.gc.registeredForFinalization) {
      if (paths.isLive(owner)) continue;
      owned += std::ranges::count_if(snapshot_.objects.targetsOf(owner), [&](ObjectId target) {
        return paths.isLive(target) && shapes.contains(tree_.shapeOf[target]);
      });
    }
    return owned * 2 > members_.weight;
  }

  /// Whether there are enough weak handles to dead objects for half of the members.
  bool mayAwaitCollection() const {
    const std::uint64_t pending = std::ranges::count_if(snapshot_.roots, [&](const Root& root) {
      return !keepsAlive(root.kind) && isSome(root.object) && !inquiry_.heap.paths().isLive(root.object);
    });
    return pending * 2 > members_.weight;
  }

  /// The words that `is` can ask for.
  std::vector<std::string> characterOf() const {
    const Shape& first = tree_.shapes[entry()];
    const Shape& member = tree_.shapes[suspect_.member()];
    const Type& container = snapshot_.types[first.type];
    const Holder& holder = tree_.holders[suspect_.holder];
    const Holding& holding = inquiry_.ledger.holdingOf(suspect_.holder, inquiry_.ledger.dumps() - 1);
    const RootKind root = inquiry_.rootKindOf(entry());
    const bool isHandles = holder.kind == HolderKind::Handles;
    const bool isRuntimeTable =
        holder.kind == HolderKind::Frozen || (isHandles && container.name == "System.Object[]" &&
                                              (root == RootKind::PinnedHandle || root == RootKind::Other ||
                                               snapshot_.generationOf(first.example) >= Generation::Pinned));
    const bool isOfDelegates = typeOf(members_).kind == TypeKind::Delegate;
    const bool isEvent = container.kind == TypeKind::Delegate &&
                         std::ranges::any_of(inquiry_.childrenOf(entry()), [&](ShapeId child) {
                           return inquiry_.kindOf(child) == TypeKind::Array;
                         });
    const bool hasNoTargets = isOfDelegates && !hasTargets();
    const bool isBuffer =
        traits_.isBuffer(member.type) || (suspect_.member() == entry() && container.componentSize != 0 &&
                                          !isHandles && holding.items > holding.objects);
    const bool isLarge = std::ranges::any_of(carried_, [&](const Kind& kind) {
      const Shape& shape = tree_.shapes[kind.shapes.front()];
      return shape.bytes >= shape.count * snapshot_.process.lohThreshold / 100 * 97 &&
             shape.bytes * 2 >= member.totalBytes && kind.weight > 1;
    });
    const bool isKeyed =
        !keyTypeOf(container.name).empty() ||
        (typeOf(members_).kind != TypeKind::String && std::ranges::any_of(beside_, [&](const Kind& kind) {
           return typeOf(kind).kind == TypeKind::String;
         }));
    const std::initializer_list<std::pair<const char*, bool>> words = {
        {suspect_.isPrograms ? "program" : "library", true},
        {"static",
         isStatic(root) || tree_.holderOf(shapesAbove(tree_, entry()).front()).kind == HolderKind::Singleton},
        {"event", isEvent},
        {"without-subscribers", hasNoTargets},
        {"same-subscriber", isOfDelegates && !hasNoTargets},
        {"callbacks",
         isOfDelegates || (isSome(member.parent) && inquiry_.kindOf(member.parent) == TypeKind::Delegate)},
        {"collection", container.name.starts_with("System.Collections.")},
        {"linked", tree_.isLinked(entry())},
        {isKeyed ? "keyed" : "unkeyed", true},
        {"keyed-by-code", isKeyedByCode()},
        {"pooled",
         !traits_.isProgramField(holder.field) && namesPool(placeName(inquiry_.heap, suspect_.holder))},
        {"buffer", isBuffer},
        {"large", isLarge},
        {"native", inquiry_.countsNativeBytes() && holding.isNativeResource()},
        {"disposed", holding.disposed * 2 > members_.count},
        {"suspended", isSuspended_},
        {"abandoned", areAbandoned()},
        {"uncollected", mayAwaitCollection()},
        // A .gcdump makes a root of each dependent value.
        {"dependent", member.via == ReferenceKind::Dependent ||
                          (isHandles && root == RootKind::Other && !snapshot_.provenance.has(Fact::Handles))},
        {"runtime-table", isRuntimeTable},
        {"interned", isRuntimeTable && isHandles && typeOf(members_).kind == TypeKind::String},
        {"pinned-handle",
         isHandles && (root == RootKind::PinnedHandle || root == RootKind::AsyncPinnedHandle)},
        {"strong-handle", isHandles && root == RootKind::StrongHandle && first.count * 4 >= member.count}};
    std::vector<std::string> character;
    for (const auto& [word, holds] : words) {
      if (holds) character.emplace_back(word);
    }
    return character;
  }

  Description describe() const {
    Description description;
    description.hasFields = snapshot_.provenance.has(Fact::Fields);
    const auto add = [&](Aspect aspect, TypeId type) {
      if (isSome(type)) description.addType(aspect, snapshot_.types[type].name, traits_.isProgramType(type));
    };
    for (std::string& word : characterOf()) description.addWord(Aspect::Is, std::move(word));
    description.addWord(Aspect::Name, suspect_.name.text);
    const Shape& first = tree_.shapes[entry()];
    if (isSome(first.field))
      description.addWord(Aspect::Field, sourceFieldName(snapshot_.fields[first.field].name));
    for (const Aspect aspect : {Aspect::Owner, Aspect::Under}) {
      if (isSome(first.field)) add(aspect, snapshot_.fields[first.field].declaringType);
      if (isSome(first.parent)) add(aspect, typeOf(first.parent));
    }
    for (ShapeId shape = suspect_.member(); shape != first.parent; shape = tree_.shapes[shape].parent) {
      if (traits_.isContainer(typeOf(shape))) add(Aspect::Inside, typeOf(shape));
    }
    if (isSome(first.parent)) add(Aspect::Inside, typeOf(first.parent));
    add(Aspect::Member, typeOf(suspect_.member()));
    add(Aspect::Under, typeOf(suspect_.member()));
    add(Aspect::Under, first.type);
    for (const Kind& kind : carried_) {
      const Shape& shape = tree_.shapes[kind.shapes.front()];
      add(Aspect::Carries, shape.type);
      if (isOfMember(shape)) add(Aspect::RefersTo, shape.type);
    }
    for (const Kind& kind : beside_) add(Aspect::Carries, typeOf(kind.shapes.front()));
    ShapeId above = first.parent;
    for (std::size_t owners = 0; owners < kOwnersAbove && isSome(above); above = tree_.shapes[above].parent) {
      add(Aspect::Under, typeOf(above));
      owners += traits_.isContainer(typeOf(above)) ? 0 : 1;
    }
    const TypeTotals& totals = inquiry_.heap.totals();
    for (const TypeId type : snapshot_.types.ids()) {
      if (totals.byType[type].deadCount * 2 > members_.weight) add(Aspect::Dead, type);
    }
    return description;
  }

  const Inquiry& inquiry_;
  const Snapshot& snapshot_;
  const TypeTraits& traits_;
  const ShapeTree& tree_;
  Suspect suspect_;
  bool goesByGrowth_ = false;
  bool isSuspended_ = false;
  /// With Suspect::only: how many objects of each shape belong to those members.
  std::map<ShapeId, std::uint64_t> share_;
  Kind members_;
  std::vector<Kind> beside_;  ///< What else the holder has as many of, such as keys.
  std::vector<Kind> carried_;
  std::map<TypeId, std::string> suspendedMethods_;
};

}  // namespace

Suspect examine(const Inquiry& inquiry, HolderId holder) {
  return Examiner(inquiry, holder).run();
}

std::vector<Suspect> examineEachKind(const Inquiry& inquiry, HolderId holder) {
  const Suspect whole = examine(inquiry, holder);
  if (!whole.leftovers || !(whole.pattern.isRegistration || whole.pattern.isTimer())) return {whole};
  std::vector<std::vector<ObjectId>> groups = Examiner(inquiry, holder).groupByCallback(whole);
  // A library's timers must read the same with and without a timeout that happens to run beside them.
  const bool areLibrarysTimers = whole.pattern.isTimer() && whole.callback.empty();
  if (groups.size() < (areLibrarysTimers ? 1 : 2)) return {whole};
  std::vector<Suspect> kinds;
  kinds.reserve(groups.size());
  for (std::vector<ObjectId>& group : groups)
    kinds.push_back(Examiner(inquiry, holder, std::move(group)).run());
  return kinds;
}

}  // namespace gcdump
