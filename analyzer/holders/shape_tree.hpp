// Attributes every live object to one holder.
//
// A holder is a place: a field, a static, a singleton or a kind of root. It looks through containers, so the
// items of a list belong to the field that has the list. Which holder an object has follows from its referrer
// alone, not from the route that a search took to that referrer.
//
// A shape is the objects of one type that are reached by the same holders in the same order. Shapes say what
// lies below what, and give a finding its path. They do depend on the route, so nothing is named after one.
#pragma once

#include "analyzer/graph/path_tree.hpp"

namespace gcdump {

enum class ShapeId : std::uint32_t {};
enum class HolderId : std::uint32_t {};

struct Shape {
  ShapeId parent = kNone<ShapeId>;  ///< Always a lower id.
  TypeId type{};
  /// The field that leads here, or the static. kNone for an array element and other roots.
  FieldId field = kNone<FieldId>;
  ReferenceKind via = ReferenceKind::Slot;
  /// Of a shape without a parent: the root of its example. kNone for frozen objects and singletons.
  RootId root = kNone<RootId>;
  HolderId holder{};
  ObjectId example{};
  /// Lists, rings and trees are folded: an object whose holder and type are already on its path joins that
  /// shape. This is one such object, or kNone.
  ObjectId foldedExample = kNone<ObjectId>;

  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  /// How many of the objects the holder's field refers to from outside the fold. One for each owner, and for
  /// a hand-written list one for the whole list.
  std::uint64_t starts = 0;
  /// How many the holder's field refers to in all.
  std::uint64_t owners = 0;
  /// With all shapes below.
  std::uint64_t totalBytes = 0;

  static void describe(auto& table) {
    table.member("parent", &Shape::parent);
    table.member("type", &Shape::type);
    table.member("field", &Shape::field);
    table.member("via", &Shape::via);
    table.member("root", &Shape::root);
    table.member("holder", &Shape::holder);
    table.member("example", &Shape::example);
    table.member("folded_example", &Shape::foldedExample);
    table.member("count", &Shape::count);
    table.member("bytes", &Shape::bytes);
    table.member("starts", &Shape::starts);
    table.member("owners", &Shape::owners);
    table.member("total_bytes", &Shape::totalBytes);
  }
};

enum class HolderKind : std::uint8_t {
  Field,
  Links,  ///< All the fields by which a type refers to its like: a hand-written list or tree.
  Static,
  Singleton,  ///< Of a container of services.
  Local,
  Handles,  ///< Roots of one kind whose number counts: handles, and the finalizer's queue.
  Frozen,
};

/// A field is one holder for all the objects that have it. The exception is a library's field close below a
/// static of the program's or a singleton, its anchor: two caches in two statics are two holders.
struct Holder {
  std::uint64_t key = 0;       ///< Made of names, so equal in every dump.
  std::uint64_t fieldKey = 0;  ///< The same without the anchor.
  HolderKind kind = HolderKind::Field;
  FieldId field = kNone<FieldId>;
  ShapeId entry{};  ///< The first shape that it leads to.
  HolderId anchor = kNone<HolderId>;

  bool isRoot() const { return kind >= HolderKind::Static; }

  static void describe(auto& table) {
    table.member("key", &Holder::key);
    table.member("field_key", &Holder::fieldKey);
    table.member("kind", &Holder::kind);
    table.member("field", &Holder::field);
    table.member("entry", &Holder::entry);
    table.member("anchor", &Holder::anchor);
  }
};

struct ShapeTree {
  /// Past either limit, the objects of one holder and type share a shape, whatever lies above them.
  static constexpr std::size_t kMaxShapes = 400'000;
  static constexpr std::size_t kMaxDepth = 200;

  IdVector<ShapeId, Shape> shapes;
  IdVector<HolderId, Holder> holders;
  Column<ShapeId, ObjectId> shapeOf;  ///< Of each live object.

  const Holder& holderOf(ShapeId shape) const { return holders[shapes[shape].holder]; }
  /// Whether the shape hangs directly from its holder, not from a container that the holder holds.
  bool isEntry(ShapeId shape) const { return shapes[shape].owners != 0; }
  /// Of an entry: whether its objects lead on to each other, as in a hand-written list.
  bool isLinked(ShapeId shape) const {
    return holderOf(shape).kind == HolderKind::Links || shapes[shape].owners >= 2 * shapes[shape].starts;
  }
  /// The shape at or above this one that hangs directly from its holder.
  ShapeId entryOf(ShapeId shape) const;
  /// The given shapes and all below them.
  BitSet<ShapeId> withDescendants(std::span<const ShapeId> tops) const;

  static const ShapeTree& of(const Heap& heap);
  static ShapeTree build(const Heap& heap);
  static void describe(auto& archive, auto& self) {
    archive.table("shapes", self.shapes);
    archive.table("holders", self.holders);
    archive.column("shape_of", self.shapeOf);
  }
};

/// The objects of the shapes, ascending. One scan of the stretch of the heap that has their types.
std::vector<ObjectId> objectsOf(const Heap& heap, const BitSet<ShapeId>& shapes);
std::vector<ObjectId> objectsOf(const Heap& heap, std::span<const ShapeId> shapes);

/// A key for a type's name that is equal in every dump.
std::uint64_t nameKey(std::string_view name, std::uint64_t within = 0);

}  // namespace gcdump
