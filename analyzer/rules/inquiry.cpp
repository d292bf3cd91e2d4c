#include "analyzer/rules/inquiry.hpp"

#include <fmt/core.h>

#include <numeric>

#include "analyzer/graph/retention.hpp"
#include "analyzer/growth/shape_path.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

/// "LinkedSlot" of "System.Threading.ThreadLocal<Shop.Order>.LinkedSlot", and "List" of a List<T>.
std::string_view classNameOf(std::string_view typeName) {
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t index = 0; index < typeName.size(); ++index) {
    depth += static_cast<int>(typeName[index] == '<') - static_cast<int>(typeName[index] == '>');
    if (typeName[index] == '.' && depth == 0) start = index + 1;
  }
  return typeName.substr(start, typeName.find('<', start) - start);
}

bool namesPool(std::string_view name) {
  const bool hasWord =
      name.find("Pool") != std::string_view::npos || name.find("_pool") != std::string_view::npos;
  return hasWord && name.find("ThreadPool") == std::string_view::npos;
}

}  // namespace

std::int64_t Readings::added() const {
  return changeBetween(values.front(), values.back());
}

std::uint64_t Readings::recent() const {
  return isSeries() ? std::max<std::int64_t>(added(), 0) : last();
}

bool Readings::rises(std::int64_t least) const {
  return added() >= least && std::ranges::adjacent_find(values, std::greater_equal{}) == values.end();
}

void Readings::showGrowth(Finding& finding) const {
  finding.severity = Severity::Leak;
  finding.confidence = values.size() > 2 ? Confidence::High : Confidence::Medium;
  finding.count = last();
  finding.countGrowth = added();
  finding.countHistory = values;
}

Inquiry::Inquiry(const Series& dumps)
    : series(dumps),
      heap(dumps.last),
      snapshot(heap.snapshot()),
      traits(heap.traits()),
      tree(ShapeTree::of(heap)),
      children_(tree.shapes.size()),
      firstChild_(tree.shapes.size() + 2),
      blamed_(tree.shapes.size()) {
  for (const Shape& shape : tree.shapes) {
    if (isSome(shape.parent)) ++firstChild_[raw(shape.parent) + 2];
  }
  std::partial_sum(firstChild_.begin(), firstChild_.end(), firstChild_.begin());
  for (const ShapeId shape : tree.shapes.ids()) {
    const ShapeId parent = tree.shapes[shape].parent;
    if (isSome(parent)) children_[firstChild_[raw(parent) + 1]++] = shape;
  }
}

bool Inquiry::is(TypeId type, std::string_view className) const {
  const Type& named = snapshot.types[type];
  return named.kind != TypeKind::Array && !traits.isUserType(type) && classNameOf(named.name) == className;
}

std::span<const ShapeId> Inquiry::childrenOf(ShapeId shape) const {
  return {children_.data() + firstChild_[raw(shape)], children_.data() + firstChild_[raw(shape) + 1]};
}

ShapeId Inquiry::entryOf(ShapeId shape) const {
  while (!tree.isEntry(shape)) shape = tree.shapes[shape].parent;
  return shape;
}

RootKind Inquiry::rootKindOf(ShapeId shape) const {
  while (isSome(tree.shapes[shape].parent)) shape = tree.shapes[shape].parent;
  const RootId root = tree.shapes[shape].root;
  return isSome(root) ? snapshot.roots[root].kind : RootKind::Other;
}

bool Inquiry::isHeldByUser(ShapeId shape) const {
  if (tree.holders[tree.shapes[shape].holder].isUsers) return true;
  const Shape& entry = tree.shapes[entryOf(shape)];
  if (isSome(entry.parent) || !isSome(entry.root)) return false;
  const Root& root = snapshot.roots[entry.root];
  // Without its declaring class, a static may be anyone's.
  if (isSome(root.field)) return !isSome(snapshot.fields[root.field].declaringType);
  if (root.kind == RootKind::Stack) return !isSome(root.method) || isUserMethod(snapshot, root.method);
  return root.kind != RootKind::FinalizerQueue && typeNameOf(entryOf(shape)) != "System.Object[]";
}

bool Inquiry::isPooled(ShapeId shape) const {
  const Holder& holder = tree.holders[tree.shapes[shape].holder];
  const Shape& entry = tree.shapes[entryOf(shape)];
  const auto isPoolField = [&](FieldId field) {
    if (!isSome(field)) return false;
    const Field& named = snapshot.fields[field];
    return namesPool(named.name) ||
           (isSome(named.declaringType) && namesPool(snapshot.types[named.declaringType].name));
  };
  if (isPoolField(entry.field) || isPoolField(tree.shapes[holder.named].field)) return true;
  for (ShapeId inside = shape; inside != entry.parent; inside = tree.shapes[inside].parent) {
    if (typeNameOf(inside).find("ArrayPool") != std::string::npos) return true;
  }
  // A pool may keep things in parts of its own, or in wrappers.
  constexpr int kOwnersToAsk = 3;
  ShapeId owner = entry.parent;
  for (int asked = 0; asked < kOwnersToAsk && isSome(owner); ++asked) {
    if (namesPool(typeNameOf(owner))) return true;
    owner = tree.shapes[entryOf(owner)].parent;
  }
  return false;
}

std::map<ShapeId, std::vector<ObjectId>> Inquiry::groupByShape(std::span<const ObjectId> objects) const {
  BitSet<ObjectId> wanted(snapshot.objects.size());
  std::size_t missing = 0;
  for (const ObjectId object : objects) missing += wanted.insert(object) ? 1 : 0;
  std::map<ShapeId, std::vector<ObjectId>> groups;
  const Column<ObjectId>& order = heap.paths().order;
  for (std::size_t position = 0; missing > 0 && position < order.size(); ++position) {
    if (!wanted.contains(order[position])) continue;
    groups[tree.shapeInOrder[position]].push_back(order[position]);
    --missing;
  }
  return groups;
}

std::uint64_t Inquiry::retainedBy(std::span<const ShapeId> shapes) const {
  return retentionOf(heap, objectsOf(heap, shapes)).retainedBytes;
}

Readings Inquiry::read(const std::function<std::uint64_t(const Summary&)>& figure,
                       std::optional<Fact> needs) const {
  const auto hasFact = [&](const Summary& summary) { return !needs || summary.provenance.has(*needs); };
  if (!series.isComparable || !std::ranges::all_of(series.summaries, hasFact))
    return {{figure(series.after())}};
  Readings readings;
  std::ranges::transform(series.summaries, std::back_inserter(readings.values), figure);
  return readings;
}

std::vector<Growth> Inquiry::takePiles(const std::function<bool(const Growth&)>& isSymptom) {
  const auto symptoms = std::stable_partition(piles.begin(), piles.end(), std::not_fn(isSymptom));
  std::vector<Growth> taken(std::make_move_iterator(symptoms), std::make_move_iterator(piles.end()));
  piles.erase(symptoms, piles.end());
  return taken;
}

void Inquiry::blame(std::span<const ShapeId> tops) {
  std::vector<ShapeId> pending(tops.begin(), tops.end());
  while (!pending.empty()) {
    const ShapeId shape = pending.back();
    pending.pop_back();
    if (blamed_.insert(shape)) std::ranges::copy(childrenOf(shape), std::back_inserter(pending));
  }
}

void Inquiry::pointAt(Finding& finding, ShapeId shape) const {
  finding.type = sourceTypeName(typeNameOf(shape));
  finding.path = shapePath(heap, shape);
  finding.example = finding.path.back().address;
}

Finding Inquiry::describe(std::string_view rule, ShapeId shape, std::span<const ObjectId> victims) const {
  Finding finding{.rule = std::string(rule), .holder = holderName(heap, tree.shapes[shape].holder)};
  pointAt(finding, shape);
  finding.count = finding.path.back().count = victims.size();
  finding.example = finding.path.back().address = snapshot.addressOf(victims.front());
  finding.bytes = retentionOf(heap, victims).retainedBytes;
  finding.origins = originsOf(snapshot, victims);
  return finding;
}

std::string countedVictims(const Finding& finding) {
  const std::string counted = formatCount(finding.count) + " " + finding.type;
  return finding.countGrowth > 0 ? fmt::format("{} ({})", counted, formatCountChange(finding.countGrowth))
                                 : counted;
}

}  // namespace gcdump
