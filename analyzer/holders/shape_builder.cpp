// Builds the ShapeTree by replaying the breadth-first search.
#include <unordered_map>

#include "analyzer/graph/type_totals.hpp"
#include "analyzer/graph/type_traits.hpp"
#include "analyzer/holders/claims.hpp"
#include "analyzer/holders/shape_tree.hpp"
#include "dumpfmt/base/checksum.hpp"

namespace gcdump {
namespace {

/// How many fields below a static or a singleton an object still has it for its anchor.
constexpr std::uint8_t kAnchorReach = 4;

std::uint64_t combineKeys(std::uint64_t first, std::uint64_t second) {
  return checksum(std::as_bytes(std::span(&second, 1)), first);
}

/// Generated code that fills one numbered field after another uses them as one collection, so they share a
/// key. Any other field has 0.
IdVector<FieldId, std::uint64_t> keysOfSerialFields(const Snapshot& snapshot) {
  constexpr std::size_t kFewestDigits = 3;
  constexpr std::size_t kFewestFields = 8;
  std::unordered_map<std::string, std::vector<FieldId>> runs;
  for (const FieldId id : snapshot.fields.ids()) {
    const Field& field = snapshot.fields[id];
    const std::size_t digits = field.name.size() - (field.name.find_last_not_of("0123456789") + 1);
    if (digits < kFewestDigits || field.name.starts_with('<') || !isSome(field.declaringType)) continue;
    std::string unnumbered = snapshot.types[field.declaringType].name + '.' + field.name;
    std::erase_if(unnumbered, [](char letter) { return letter >= '0' && letter <= '9'; });
    runs[unnumbered].push_back(id);
  }
  IdVector<FieldId, std::uint64_t> keys(snapshot.fields.size());
  for (const auto& [name, fields] : runs) {
    if (fields.size() < kFewestFields) continue;
    for (const FieldId field : fields) keys[field] = nameKey(name);
  }
  return keys;
}

/// How a reference leads to a shape: inside a container, or by the holder's own field.
enum class Way : std::uint8_t { Inside, Starts, Folds };

/// Remembers which shape follows from a shape, a reference and a type. Open addressing, as it is asked once
/// per object.
class Transitions {
 public:
  struct Entry {
    ShapeId from{};
    std::uint32_t label = 0;
    TypeId type{};
    ShapeId to = kNone<ShapeId>;
    std::uint32_t uses = 0;
    Way way = Way::Inside;
  };

  /// The entry for this key. Its `to` is kNone if it is new, and must then be set.
  Entry& at(ShapeId from, std::uint32_t label, TypeId type) {
    Entry& entry = probe(from, label, type);
    if (isSome(entry.to)) [[likely]]
      return entry;
    if (++size_ * 2 > entries_.size()) grow();
    return probe(from, label, type) = {from, label, type};
  }

  const std::vector<Entry>& entries() const { return entries_; }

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
        claims_(Claims::of(heap)),
        typeKeys_(snapshot_.types.size()),
        fieldKeys_(keysOfSerialFields(snapshot_)) {}

  ShapeTree build() {
    tree_.shapeOf = Column<ShapeId, ObjectId>(snapshot_.objects.size());
    for (std::size_t position = 0; position < paths_.order.size(); ++position) {
      // When the queue runs dry, the next roots start. Placing a later rank's early does no harm.
      if (next_ == position) {
        while (next_ < paths_.order.size() && paths_.startsPath(paths_.order[next_])) placeRooted();
      }
      prefetchAround(position);
      placeChildrenOf(paths_.order[position]);
    }
    addUp();
    return std::move(tree_);
  }

 private:
  /// What a shape passes on to those below it.
  struct Anchoring {
    HolderId anchor = kNone<HolderId>;
    std::uint8_t reach = 0;
  };

  [[gnu::always_inline]] void prefetchAround(std::size_t position) const {
    constexpr std::size_t kAhead = 16;
    const ObjectTable& objects = snapshot_.objects;
    prefetchReferences(objects, paths_.order.data(), position, paths_.order.size());
    if (position + kAhead >= paths_.order.size()) return;
    const ObjectId later = paths_.order[position + kAhead];
    __builtin_prefetch(objects.slotGaps.data() + objects.firstReference[raw(later)]);
    __builtin_prefetch(&objects.types[later]);
    __builtin_prefetch(&tree_.shapeOf[later]);
  }

  void placeChildrenOf(ObjectId source) {
    const ShapeId from = tree_.shapeOf[source];
    // The search queued new targets in slot order, so a reference is on a path exactly if its target is next.
    snapshot_.objects.visitReferences(source, [&](const Reference& reference) {
      if (next_ == paths_.order.size()) return false;
      if (reference.target != paths_.order[next_]) return true;
      const FieldId field = snapshot_.fieldOf(source, reference);
      if (claims_.isClaimed.contains(reference.target) && placeClaimed(from, field)) [[unlikely]]
        return true;
      Transitions::Entry& entry =
          transitions_.at(from, raw(field) - raw(reference.kind), snapshot_.objects.types[reference.target]);
      if (!isSome(entry.to)) [[unlikely]]
        std::tie(entry.to, entry.way) = follow(from, field, reference);
      ++entry.uses;
      place(entry.to);
      return true;
    });
  }

  [[gnu::always_inline]] void place(ShapeId id) {
    constexpr std::size_t kAhead = 24;
    if (next_ + kAhead < paths_.order.size()) {
      __builtin_prefetch(&snapshot_.objects.types[paths_.order[next_ + kAhead]]);
      __builtin_prefetch(&tree_.shapeOf[paths_.order[next_ + kAhead]], 1);
    }
    tree_.shapeOf[paths_.order[next_++]] = id;
  }

  void placeEntry(const Shape& shape, const Holder& holder, std::uint8_t reach) {
    const auto [id, isFolded] = shapeFor(shape, holder, reach);
    countUses(id, isFolded ? Way::Folds : Way::Starts, 1);
    place(id);
  }

  /// False if the claim is that of the very field by which the search has come.
  bool placeClaimed(ShapeId from, FieldId field) {
    const ObjectId object = paths_.order[next_];
    const Claims::Claim claim = claims_.claims.at(object);
    const Shape shape{.type = snapshot_.objects.types[object], .field = claim.field, .example = object};
    if (isSome(claim.root)) {
      placeUnder(claim.root);
    } else if (!isSome(claim.field)) {
      // Caches with different limits are different services.
      const std::uint64_t key = combineKeys(typeKey(shape.type), declaredLimitOf(snapshot_, object));
      placeEntry(shape, {key, key, HolderKind::Singleton}, kAnchorReach);
    } else if (claim.field != field) {
      Shape claimed = shape;
      claimed.parent = from;
      placeEntry(claimed, {fieldKey(claim.field), fieldKey(claim.field), HolderKind::Field, claim.field}, 0);
    } else {
      return false;
    }
    return true;
  }

  void placeRooted() {
    const ObjectId object = paths_.order[next_];
    if (claims_.isClaimed.contains(object)) {
      // A container that only a stack or a handle leads to first gets no parent from its field's owner.
      placeClaimed(kNone<ShapeId>, kNone<FieldId>);
    } else {
      placeUnder(*paths_.roots.find(object));
    }
  }

  void placeUnder(RootId id) {
    const ObjectId object = paths_.order[next_];
    Shape shape{.type = snapshot_.objects.types[object], .root = id, .example = object};
    if (!isSome(id)) return placeEntry(shape, {.kind = HolderKind::Frozen}, 0);
    const Root& root = snapshot_.roots[id];
    shape.field = root.field;
    const bool isOnePlace = isSome(root.field) || root.kind == RootKind::FinalizerQueue;
    const std::uint64_t key =
        combineKeys(fieldKey(root.field) + raw(root.kind) + 1, isOnePlace ? 0 : typeKey(shape.type));
    const HolderKind kind = isSome(root.field)             ? HolderKind::Static
                            : root.kind == RootKind::Stack ? HolderKind::Local
                                                           : HolderKind::Handles;
    // A static whose class is unknown may well be the program's.
    const bool anchors =
        root.kind == RootKind::Static && isSome(root.field) &&
        (traits_.isProgramField(root.field) || !isSome(snapshot_.fields[root.field].declaringType));
    placeEntry(shape, {key, key, kind, root.field}, anchors ? kAnchorReach : 0);
  }

  std::pair<ShapeId, Way> follow(ShapeId from, FieldId field, const Reference& reference) {
    const TypeId type = snapshot_.objects.types[reference.target];
    const TypeId owner = tree_.shapes[from].type;
    const Anchoring above = anchorings_[from];
    const Shape shape{
        .parent = from, .type = type, .field = field, .via = reference.kind, .example = reference.target};
    const TypeId declaring = isSome(field) ? snapshot_.fields[field].declaringType : owner;
    const bool isEvent = isSome(field) && snapshot_.fields[field].isEvent;
    if (!isEvent && (traits_.isContainer(owner) || traits_.isContainer(declaring)))
      return {shapeFor(shape, tree_.holderOf(from), 0).first, Way::Inside};

    // Without a field, the two types are all that tells one reference of an object from another.
    std::uint64_t key =
        isSome(field) ? fieldKey(field) : combineKeys(typeKey(owner) + raw(reference.kind), typeKey(type));
    // Where a field takes any object, one owner's list must not be counted with the values of all others.
    if (isSome(field) && snapshot_.fields[field].typeName == "System.Object" && traits_.isContainer(type) &&
        snapshot_.types[type].kind != TypeKind::Delegate)
      ++key;
    Holder holder{key, key, HolderKind::Field, field};
    std::uint8_t reach = above.reach == 0 ? 0 : above.reach - 1;
    if (isSome(declaring) && (type == owner || type == declaring)) {
      holder.key = holder.fieldKey = typeKey(declaring) + 1;
      holder.kind = HolderKind::Links;
      reach = 0;
    } else if (above.reach != 0 && !traits_.isProgramType(declaring)) {
      holder.anchor = above.anchor;
      holder.key = combineKeys(tree_.holders[above.anchor].key, key);
    }
    const auto [id, isFolded] = shapeFor(shape, holder, reach);
    return {id, isFolded ? Way::Folds : Way::Starts};
  }

  /// Also says whether the shape is a fold. Types of one name from several load contexts share their shapes.
  std::pair<ShapeId, bool> shapeFor(Shape shape, Holder holder, std::uint8_t reach) {
    holder.entry = makeId<ShapeId>(tree_.shapes.size());
    const auto [known, isNewHolder] =
        holdersByKey_.try_emplace(holder.key, makeId<HolderId>(tree_.holders.size()));
    if (isNewHolder) tree_.holders.add(holder);
    shape.holder = known->second;

    std::size_t depth = 0;
    for (ShapeId above = shape.parent; isSome(above); above = tree_.shapes[above].parent, ++depth) {
      Shape& earlier = tree_.shapes[above];
      if (earlier.holder != shape.holder || typeKey(earlier.type) != typeKey(shape.type)) continue;
      if (!isSome(earlier.foldedExample)) earlier.foldedExample = shape.example;
      return {above, true};
    }
    const bool isPastLimit = depth >= ShapeTree::kMaxDepth || tree_.shapes.size() >= ShapeTree::kMaxShapes;
    const std::uint64_t route = isPastLimit ? 0 : combineKeys(raw(shape.parent), fieldKey(shape.field));
    const auto [found, isNew] = shapesByKey_.try_emplace(combineKeys(route ^ holder.key, typeKey(shape.type)),
                                                         makeId<ShapeId>(tree_.shapes.size()));
    if (isNew) {
      tree_.shapes.add(shape);
      anchorings_.add({isSome(holder.anchor) ? holder.anchor : shape.holder, reach});
    }
    return {found->second, false};
  }

  std::uint64_t typeKey(TypeId type) {
    if (typeKeys_[type] == 0) typeKeys_[type] = nameKey(snapshot_.types[type].name);
    return typeKeys_[type];
  }

  std::uint64_t fieldKey(FieldId field) {
    if (!isSome(field)) return 0;
    if (fieldKeys_[field] != 0) return fieldKeys_[field];
    const Field& named = snapshot_.fields[field];
    if (!isSome(named.declaringType)) return fieldKeys_[field] = nameKey(named.name);
    return fieldKeys_[field] = nameKey(named.name, typeKey(named.declaringType));
  }

  void countUses(ShapeId id, Way way, std::uint64_t uses) {
    if (way != Way::Inside) tree_.shapes[id].owners += uses;
    if (way == Way::Starts) tree_.shapes[id].starts += uses;
  }

  void addUp() {
    for (const Transitions::Entry& entry : transitions_.entries()) {
      if (isSome(entry.to)) countUses(entry.to, entry.way, entry.uses);
    }
    paths_.live.forEach([&](ObjectId object) {
      Shape& shape = tree_.shapes[tree_.shapeOf[object]];
      ++shape.count;
      shape.bytes += snapshot_.sizeOf(object);
    });
    for (std::size_t index = tree_.shapes.size(); index-- > 0;) {
      Shape& shape = tree_.shapes[makeId<ShapeId>(index)];
      for (std::uint64_t* amount : {&shape.count, &shape.bytes, &shape.starts, &shape.owners})
        *amount = scaledBySampling(snapshot_, shape.type, *amount);
      shape.totalBytes += shape.bytes;
      if (isSome(shape.parent)) tree_.shapes[shape.parent].totalBytes += shape.totalBytes;
    }
  }

  const Snapshot& snapshot_;
  const PathTree& paths_;
  const TypeTraits& traits_;
  const Claims claims_;
  ShapeTree tree_;
  std::size_t next_ = 0;  ///< The first object of the order that has no shape yet.
  Transitions transitions_;
  IdVector<TypeId, std::uint64_t> typeKeys_;
  IdVector<FieldId, std::uint64_t> fieldKeys_;
  IdVector<ShapeId, Anchoring> anchorings_;
  std::unordered_map<std::uint64_t, ShapeId> shapesByKey_;
  std::unordered_map<std::uint64_t, HolderId> holdersByKey_;
};

}  // namespace

ShapeTree ShapeTree::build(const Heap& heap) {
  return ShapeBuilder(heap).build();
}

}  // namespace gcdump
