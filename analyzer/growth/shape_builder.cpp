// Builds the ShapeTree by replaying the breadth-first search.
#include <cstring>
#include <unordered_map>

#include "analyzer/graph/path_tree.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "analyzer/graph/type_traits.hpp"
#include "analyzer/growth/shape_tree.hpp"
#include "dumpfmt/base/checksum.hpp"

namespace gcdump {
namespace {

/// Further down than this, a framework field is no longer the doing of the program's field above it.
constexpr std::uint8_t kMaxFrameworkHops = 3;
/// Looking up a collection's count is slow, and where a shape has many collections, objects show the growth.
constexpr std::uint64_t kMaxCollectionsToCount = 64;

std::uint64_t combineKeys(std::uint64_t first, std::uint64_t second) {
  return checksum(std::as_bytes(std::span(&second, 1)), first);
}

/// Remembers which shape follows from a shape, a reference and a type. Open addressing, as it is asked once
/// per object.
class Transitions {
 public:
  struct Entry {
    ShapeId from{};
    std::uint32_t label = 0;
    TypeId type{};
    ShapeId to = kNone<ShapeId>;
  };

  /// The entry for this key. Its `to` is kNone if it is new, and must then be set.
  Entry& at(ShapeId from, std::uint32_t label, TypeId type) {
    Entry& entry = probe(from, label, type);
    if (isSome(entry.to)) [[likely]]
      return entry;
    if (++size_ * 2 > entries_.size()) grow();
    return probe(from, label, type) = {from, label, type};
  }

 private:
  Entry& probe(ShapeId from, std::uint32_t label, TypeId type) {
    const std::uint64_t key = (std::uint64_t{raw(from)} << 40) ^ (std::uint64_t{label} << 20) ^ raw(type);
    for (std::size_t index = (key * 0x9E3779B97F4A7C15) >> shift_;;
         index = (index + 1) & (entries_.size() - 1)) {
      Entry& entry = entries_[index];
      if ((entry.from == from && entry.label == label && entry.type == type) || !isSome(entry.to))
        return entry;
    }
  }
  void grow() {
    const std::vector<Entry> old = std::exchange(entries_, std::vector<Entry>(entries_.size() * 2));
    --shift_;
    for (const Entry& entry : old) {
      if (isSome(entry.to)) probe(entry.from, entry.label, entry.type) = entry;
    }
  }

  std::vector<Entry> entries_ = std::vector<Entry>(1 << 14);
  int shift_ = 64 - 14;
  std::size_t size_ = 0;
};

class ShapeBuilder {
 public:
  explicit ShapeBuilder(const Heap& heap)
      : snapshot_(heap.snapshot()),
        paths_(heap.paths()),
        traits_(heap.traits()),
        typeKeys_(snapshot_.types.size()),
        fieldKeys_(snapshot_.fields.size()) {}

  ShapeTree build() {
    tree_.shapeInOrder = Column<ShapeId>(paths_.order.size());
    for (std::size_t position = 0; position < paths_.order.size(); ++position) {
      // When the queue runs dry, the next roots start. Placing a later rank's early does no harm.
      if (next_ == position) {
        while (next_ < paths_.order.size() && paths_.startsPath(paths_.order[next_])) placeRooted();
      }
      prefetchAround(position);
      placeChildrenOf(position);
    }
    addUpTotals();
    return std::move(tree_);
  }

 private:
  [[gnu::always_inline]] void prefetchAround(std::size_t position) const {
    constexpr std::size_t kAhead = 16;
    const ObjectTable& objects = snapshot_.objects;
    prefetchReferences(objects, paths_.order.data(), position, paths_.order.size());
    if (position + kAhead >= paths_.order.size()) return;
    const ObjectId later = paths_.order[position + kAhead];
    __builtin_prefetch(objects.slotGaps.data() + objects.firstReference[raw(later)]);
    __builtin_prefetch(&objects.types[later]);
  }

  void placeChildrenOf(std::size_t position) {
    const ObjectId source = paths_.order[position];
    const ShapeId from = tree_.shapeInOrder[position];
    // The search queued new targets in slot order, so a reference is on a path exactly if its target is next.
    snapshot_.objects.visitReferences(source, [&](const Reference& reference) {
      if (next_ == paths_.order.size()) return false;
      if (reference.target != paths_.order[next_]) return true;
      const FieldId field = snapshot_.fieldOf(source, reference);
      Transitions::Entry& entry =
          transitions_.at(from, raw(field) - raw(reference.kind), snapshot_.objects.types[reference.target]);
      if (!isSome(entry.to)) [[unlikely]]
        entry.to = follow(from, field, reference);
      place(entry.to);
      return true;
    });
  }

  void placeRooted() {
    const ObjectId object = paths_.order[next_];
    Shape shape{
        .type = snapshot_.objects.types[object], .root = *paths_.roots.find(object), .example = object};
    std::uint64_t holderKey = 0;
    if (isSome(shape.root)) {
      const Root& root = snapshot_.roots[shape.root];
      shape.field = root.field;
      const bool isOnePlace = isSome(root.field) || root.kind == RootKind::FinalizerQueue;
      holderKey =
          combineKeys(fieldKey(root.field) + raw(root.kind) + 1, isOnePlace ? 0 : typeKey(shape.type));
    }
    place(intern(shape, combineKeys(holderKey, typeKey(shape.type)), [&](ShapeId id) {
      return internHolder({holderKey, id, id, traits_.isUserField(shape.field)});
    }));
  }

  [[gnu::always_inline]] void place(ShapeId id) {
    constexpr std::size_t kAhead = 24;
    if (next_ + kAhead < paths_.order.size()) {
      __builtin_prefetch(&snapshot_.objects.types[paths_.order[next_ + kAhead]]);
      __builtin_prefetch(&snapshot_.objects.lengths[paths_.order[next_ + kAhead]]);
    }
    const ObjectId object = paths_.order[next_];
    tree_.shapeInOrder[next_++] = id;
    Shape& shape = tree_.shapes[id];
    shape.bytes += snapshot_.sizeOf(object);
    if (++shape.count <= kMaxCollectionsToCount) [[unlikely]] {
      if (const auto* items = snapshot_.details[FieldFact::Count].find(object)) shape.items += *items;
    }
  }

  ShapeId follow(ShapeId from, FieldId field, const Reference& reference) {
    const TypeId type = snapshot_.objects.types[reference.target];
    std::size_t depth = 0;
    bool isInsideOneContainer = true;
    for (ShapeId above = from; isSome(above); above = tree_.shapes[above].parent, ++depth) {
      Shape& shape = tree_.shapes[above];
      // The same kind of container further up is another container, unless only its own insides lie between.
      isInsideOneContainer &= traits_.isPlumbing(shape.type);
      if (typeKey(shape.type) != typeKey(type) || (traits_.isPlumbing(type) && !isInsideOneContainer))
        continue;
      if (!isSome(shape.foldedExample)) shape.foldedExample = reference.target;
      shape.foldsBackwards |=
          isSome(field) && strcasestr(snapshot_.fields[field].name.c_str(), "prev") != nullptr;
      return above;
    }
    if (depth >= ShapeTree::kMaxDepth || tree_.shapes.size() >= ShapeTree::kMaxShapes) return from;

    const std::uint64_t edgeKey = fieldKey(field) + raw(reference.kind);
    const Shape shape{
        .parent = from, .type = type, .field = field, .via = reference.kind, .example = reference.target};
    return intern(shape, combineKeys(combineKeys(shapeKeys_[from], edgeKey), typeKey(type)),
                  [&](ShapeId id) { return holderOf(id, edgeKey); });
  }

  HolderId holderOf(ShapeId id, std::uint64_t edgeKey) {
    const Shape& shape = tree_.shapes[id];
    const Shape& owner = tree_.shapes[shape.parent];
    const TypeId declaring = isSome(shape.field) ? snapshot_.fields[shape.field].declaringType : owner.type;
    const bool isEvent = isSome(shape.field) && snapshot_.fields[shape.field].isEvent;
    if (!isEvent && (traits_.isPlumbing(owner.type) || traits_.isPlumbing(declaring))) return owner.holder;

    // Without a field, the two types are all that tells one reference of an object from another.
    const std::uint64_t key =
        isSome(shape.field) ? edgeKey : combineKeys(edgeKey + typeKey(owner.type), typeKey(shape.type));
    const Holder above = tree_.holders[owner.holder];
    if (traits_.isUserType(declaring)) return internHolder({key, id, id, true});
    // A static whose class is unknown may well be the program's, and says more than the framework's type
    // below it.
    const FieldId naming = tree_.shapes[above.named].field;
    const bool lendsName =
        above.isUsers || (isSome(naming) && !isSome(snapshot_.fields[naming].declaringType));
    if (!lendsName || above.frameworkHops == kMaxFrameworkHops) return internHolder({key, id, id});
    return internHolder({combineKeys(above.key, key), id, above.named, above.isUsers,
                         static_cast<std::uint8_t>(above.frameworkHops + 1)});
  }

  /// Types of one name from several load contexts share their shapes.
  ShapeId intern(const Shape& shape, std::uint64_t key, const auto& findHolder) {
    const auto [found, isNew] = shapesByKey_.try_emplace(key, makeId<ShapeId>(tree_.shapes.size()));
    const ShapeId id = found->second;
    if (isNew) {
      tree_.shapes.add(shape);
      shapeKeys_.add(key);
      tree_.shapes[id].holder = findHolder(id);
    }
    return id;
  }

  HolderId internHolder(const Holder& holder) {
    const auto [found, isNew] = holdersByKey_.try_emplace(holder.key, makeId<HolderId>(tree_.holders.size()));
    if (isNew) tree_.holders.add(holder);
    return found->second;
  }

  std::uint64_t typeKey(TypeId type) {
    if (typeKeys_[type] == 0) typeKeys_[type] = checksum(asBytes(snapshot_.types[type].name));
    return typeKeys_[type];
  }
  std::uint64_t fieldKey(FieldId field) {
    if (!isSome(field)) return 0;
    if (fieldKeys_[field] == 0) {
      const Field& named = snapshot_.fields[field];
      fieldKeys_[field] =
          checksum(asBytes(named.name), isSome(named.declaringType) ? typeKey(named.declaringType) : 0);
    }
    return fieldKeys_[field];
  }

  void addUpTotals() {
    for (std::size_t index = tree_.shapes.size(); index-- > 0;) {
      Shape& shape = tree_.shapes[makeId<ShapeId>(index)];
      shape.count = scaledBySampling(snapshot_, shape.type, shape.count);
      shape.bytes = scaledBySampling(snapshot_, shape.type, shape.bytes);
      shape.totalCount += shape.count;
      shape.totalBytes += shape.bytes;
      if (!isSome(shape.parent)) continue;
      tree_.shapes[shape.parent].totalCount += shape.totalCount;
      tree_.shapes[shape.parent].totalBytes += shape.totalBytes;
    }
  }

  const Snapshot& snapshot_;
  const PathTree& paths_;
  const TypeTraits& traits_;
  ShapeTree tree_;
  std::size_t next_ = 0;  ///< The first object of the order that has no shape yet.
  Transitions transitions_;
  IdVector<TypeId, std::uint64_t> typeKeys_;
  IdVector<FieldId, std::uint64_t> fieldKeys_;
  IdVector<ShapeId, std::uint64_t> shapeKeys_;
  std::unordered_map<std::uint64_t, ShapeId> shapesByKey_;
  std::unordered_map<std::uint64_t, HolderId> holdersByKey_;
};

}  // namespace

ShapeTree ShapeTree::build(const Heap& heap) {
  return ShapeBuilder(heap).build();
}

}  // namespace gcdump
