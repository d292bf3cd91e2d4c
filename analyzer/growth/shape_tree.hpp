// Attributes every live object to a holder, once.
//
// Objects whose paths from a root have the same fields and types share a shape. Shapes need no object
// identity, so they can be compared between any two dumps. A holder is the field, static or kind of root
// where a shape hangs, looking through the insides of collections and delegates.
#pragma once

#include "analyzer/graph/heap.hpp"

namespace gcdump {

enum class ShapeId : std::uint32_t {};
enum class HolderId : std::uint32_t {};

struct Shape {
  ShapeId parent = kNone<ShapeId>;  ///< Always a lower id.
  TypeId type{};
  /// The field that leads here, or the static. kNone for an array element and other roots.
  FieldId field = kNone<FieldId>;
  ReferenceKind via = ReferenceKind::Slot;
  /// Of a shape without a parent: the root of its example. kNone for frozen objects.
  RootId root = kNone<RootId>;
  HolderId holder{};
  ObjectId example{};  ///< The first object, whose own path has exactly this shape.
  /// Lists, rings and trees are folded: an object whose type is already on its path joins that shape. This is
  /// one such object, or kNone.
  ObjectId foldedExample = kNone<ObjectId>;
  /// Some were reached through a field named like "previous".
  bool foldsBackwards = false;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  /// The items that these collections say they have, which shows growth that a capacity hides.
  std::uint64_t items = 0;
  /// With all shapes below.
  std::uint64_t totalCount = 0;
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
    table.member("folds_backwards", &Shape::foldsBackwards);
    table.member("count", &Shape::count);
    table.member("bytes", &Shape::bytes);
    table.member("items", &Shape::items);
    table.member("total_count", &Shape::totalCount);
    table.member("total_bytes", &Shape::totalBytes);
  }
};

/// One field has one holder, however its owners are reached. A framework field close below one of the
/// program's own is a holder per such field, and is named after that: it is the place that a user can change.
struct Holder {
  std::uint64_t key = 0;           ///< Made of names, so equal in every dump.
  ShapeId entry{};                 ///< The first shape that it leads to.
  ShapeId named{};                 ///< `entry`, or the shape above it that the program's own field leads to.
  bool isUsers = false;            ///< Whether it is named after a field of the program's own.
  std::uint8_t frameworkHops = 0;  ///< Between `named` and `entry`.

  static void describe(auto& table) {
    table.member("key", &Holder::key);
    table.member("entry", &Holder::entry);
    table.member("named", &Holder::named);
    table.member("is_users", &Holder::isUsers);
    table.member("framework_hops", &Holder::frameworkHops);
  }
};

struct ShapeTree {
  /// Past either limit, objects join the shape of their parent.
  static constexpr std::size_t kMaxShapes = 400'000;
  static constexpr std::size_t kMaxDepth = 200;

  IdVector<ShapeId, Shape> shapes;
  IdVector<HolderId, Holder> holders;
  /// The shape of each object of PathTree::order.
  Column<ShapeId> shapeInOrder;

  /// Whether the shape hangs directly from its holder, not from something else that the holder holds.
  bool isEntry(ShapeId shape) const {
    return !isSome(shapes[shape].parent) || shapes[shapes[shape].parent].holder != shapes[shape].holder;
  }
  /// The given shapes and all below them.
  BitSet<ShapeId> withDescendants(std::span<const ShapeId> tops) const;

  static const ShapeTree& of(const Heap& heap);
  static ShapeTree build(const Heap& heap);
  static void describe(auto& archive, auto& self) {
    archive.table("shapes", self.shapes);
    archive.table("holders", self.holders);
    archive.column("shape_in_order", self.shapeInOrder);
  }
};

/// The objects of the shapes, in breadth-first order. One scan.
std::vector<ObjectId> objectsOf(const Heap& heap, const BitSet<ShapeId>& shapes);
std::vector<ObjectId> objectsOf(const Heap& heap, std::span<const ShapeId> shapes);
/// Of a live object. One scan.
ShapeId shapeOf(const Heap& heap, ObjectId object);

/// "Chat.Room.MessagePosted", "pinned handles to System.Byte[]". Has no address, thread or ordinal in it.
std::string holderName(const Heap& heap, HolderId holder);
/// The framework's field in which a holder that is named after the program's own field keeps things, or "".
std::string holderMechanism(const Heap& heap, HolderId holder);

}  // namespace gcdump
