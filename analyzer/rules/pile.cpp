#include "analyzer/rules/pile.hpp"

#include "analyzer/graph/type_totals.hpp"
#include "analyzer/growth/shape_path.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinPerOwner = 3;
/// Bounds on how far to look from an item. A callback is a few framework objects away.
constexpr std::size_t kMaxShapesCarried = 64;
constexpr std::size_t kMaxObjectsNearItem = 12;
constexpr std::size_t kMaxReferencesNearItem = 16;
constexpr std::size_t kItemsToAsk = 64;

/// Empty unless the object is a delegate to the program's own code, or a suspended async method.
std::string methodCalledBy(const Snapshot& snapshot, ObjectId object) {
  if (snapshot.typeOf(object).kind != TypeKind::Delegate) {
    std::string method = suspendedMethodOf(snapshot.typeOf(object).name);
    return isFrameworkName(method) ? "" : method;
  }
  const MethodId* method = snapshot.details.delegateMethods.find(object);
  return method != nullptr && isUserMethod(snapshot, *method) ? methodName(snapshot, *method) : "";
}

/// Searches only what is attributed to the item, and not its neighbours in a list.
std::string callbackNear(const Inquiry& inquiry, ObjectId item) {
  const ObjectTable& objects = inquiry.snapshot.objects;
  const PathTree& paths = inquiry.heap.paths();
  if (std::string method = methodCalledBy(inquiry.snapshot, item); !method.empty()) return method;
  std::vector<ObjectId> near = {item};
  for (std::size_t next = 0; next < std::min(near.size(), kMaxObjectsNearItem); ++next) {
    const std::span<const ObjectId> targets = objects.targetsOf(near[next]);
    for (const ObjectId target : targets.first(std::min(targets.size(), kMaxReferencesNearItem))) {
      if (std::string method = methodCalledBy(inquiry.snapshot, target); !method.empty()) return method;
      const TypeId type = objects.types[target];
      const bool isPart = paths.parents[target] == near[next] && type != objects.types[item];
      if (isPart && !inquiry.traits.isUserType(type)) near.push_back(target);
    }
  }
  return "";
}

/// Handles of one kind have one owner, the process. Each local has a frame of its own.
std::uint64_t ownersOf(const Inquiry& inquiry, ShapeId shape) {
  const Shape& entry = inquiry.tree.shapes[inquiry.entryOf(shape)];
  if (isSome(entry.parent)) return inquiry.tree.shapes[entry.parent].count;
  const bool isLocal = inquiry.rootKindOf(shape) == RootKind::Stack &&
                       inquiry.kindOf(inquiry.entryOf(shape)) != TypeKind::Delegate;
  return isLocal ? entry.count : 1;
}

Growth pileOf(const Inquiry& inquiry, ShapeId item, ShapeId victim) {
  return {inquiry.tree.shapes[item].holder, {inquiry.entryOf(item)}, {item}, {victim}};
}

}  // namespace

std::string_view Pile::fieldName() const {
  const FieldId field = inquiry.tree.shapes[entry()].field;
  return isSome(field) ? std::string_view(inquiry.snapshot.fields[field].name) : "";
}

bool Pile::isInside(std::string_view className) const {
  const ShapeId end = owner();
  for (ShapeId shape = item(); shape != end; shape = inquiry.tree.shapes[shape].parent) {
    if (inquiry.is(shape, className)) return true;
  }
  return inquiry.is(end, className);
}

ShapeId Pile::carried(const std::function<bool(ShapeId)>& wanted) const {
  const std::uint64_t items = inquiry.tree.shapes[item()].count;
  std::vector<ShapeId> found = {item()};
  for (std::size_t next = 0; next < std::min(found.size(), kMaxShapesCarried); ++next) {
    if (wanted(found[next])) return found[next];
    std::ranges::copy_if(inquiry.childrenOf(found[next]), std::back_inserter(found),
                         [&](ShapeId child) { return inquiry.tree.shapes[child].count * 2 >= items; });
  }
  return kNone<ShapeId>;
}

ShapeId Pile::carried(std::string_view className) const {
  return carried([&](ShapeId shape) { return inquiry.is(shape, className); });
}

bool Pile::awaitsFinalizersOf(std::string_view className) const {
  const TypeTotals& totals = inquiry.heap.totals();
  std::uint64_t dead = 0;
  for (const TypeId type : inquiry.snapshot.types.ids()) {
    if (totals.byType[type].deadCount != 0 && inquiry.is(type, className))
      dead += totals.byType[type].deadCount;
  }
  const Finding& finding = growth.finding;
  return dead * 2 >
         (finding.countGrowth > 0 ? static_cast<std::uint64_t>(finding.countGrowth) : finding.count);
}

std::string Pile::callback() const {
  std::map<std::string, std::uint64_t> votes;
  for (const ObjectId object : evenSample(objectsOf(inquiry.heap, growth.piles), kItemsToAsk)) {
    ++votes[callbackNear(inquiry, object)];
  }
  return commonest(votes);
}

std::string suspendedMethodOf(std::string_view typeName) {
  if (typeName.find("StateMachineBox<") == std::string_view::npos || !typeName.ends_with('>')) return "";
  // The state machine is the last type argument.
  typeName.remove_suffix(1);
  std::size_t start = typeName.size();
  for (int depth = 0; start > 0; --start) {
    const char letter = typeName[start - 1];
    if (depth == 0 && (letter == '<' || letter == ',' || letter == ' ')) break;
    depth += static_cast<int>(letter == '>') - static_cast<int>(letter == '<');
  }
  const std::string_view machine = typeName.substr(start);
  if (machine.empty()) return "";
  // A .gcdump leaves out the class around it.
  return sourceMethodName(machine.starts_with('<') ? "." + std::string(machine) : machine, "MoveNext");
}

Growth pileAround(const Inquiry& inquiry, ShapeId victims, std::uint64_t count) {
  const auto& shapes = inquiry.tree.shapes;
  const std::vector<ShapeId> chain = shapesAbove(inquiry.tree, victims);
  const auto isMany = [&](ShapeId shape) { return shapes[shape].count * 2 > count; };
  auto item = count > 1 ? std::ranges::find_if(chain, isMany) : chain.end() - 1;
  // Past a collection's nodes or an event's delegates, to what they hold.
  while (item + 1 < chain.end() && shapes[item[1]].holder == shapes[*item].holder) ++item;
  return pileOf(inquiry, item == chain.end() ? victims : *item, victims);
}

std::vector<Growth> findStandingPiles(const Inquiry& inquiry) {
  const auto& shapes = inquiry.tree.shapes;
  const auto interest = [&](ShapeId shape) {
    return std::tuple(inquiry.traits.isUserType(shapes[shape].type),
                      !inquiry.traits.isPlumbing(shapes[shape].type), shapes[shape].count);
  };
  std::map<HolderId, ShapeId> items;
  for (const ShapeId shape : shapes.ids()) {
    if (shapes[shape].count < kMinPerOwner * ownersOf(inquiry, shape)) continue;
    ShapeId& best = items.try_emplace(shapes[shape].holder, shape).first->second;
    if (interest(shape) > interest(best)) best = shape;
  }
  std::vector<Growth> piles;
  for (const auto& [holder, item] : items) {
    Growth& pile = piles.emplace_back(pileOf(inquiry, item, item));
    const ShapeId users = Pile(inquiry, pile).carried([&](ShapeId shape) {
      return inquiry.traits.isUserType(shapes[shape].type);
    });
    if (isSome(users)) pile.victims = {users};
  }
  std::ranges::stable_sort(piles, std::greater{},
                           [&](const Growth& pile) { return shapes[pile.piles.front()].totalBytes; });
  return piles;
}

}  // namespace gcdump
