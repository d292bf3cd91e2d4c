#include "analyzer/growth/shape_tree.hpp"

#include "analyzer/graph/cached_index.hpp"
#include "analyzer/graph/retention_path.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

/// The name of the reference or root that leads to a shape.
std::string placeName(const Snapshot& snapshot, const ShapeTree& tree, ShapeId id) {
  const Shape& shape = tree.shapes[id];
  if (isSome(shape.field)) return qualifiedFieldName(snapshot, shape.field);
  const std::string type = sourceTypeName(snapshot.types[shape.type].name);
  if (isSome(shape.parent)) {
    const std::string owner = sourceTypeName(snapshot.types[tree.shapes[shape.parent].type].name);
    if (shape.via == ReferenceKind::Dependent) return "dependent handles keyed by " + owner;
    return shape.via == ReferenceKind::Loader ? "instances of " + owner : owner;
  }
  if (!isSome(shape.root)) return "frozen objects";
  const Root& root = snapshot.roots[shape.root];
  if (root.kind == RootKind::FinalizerQueue) return "finalizer queue";
  if (root.kind == RootKind::Stack) {
    return isSome(root.method) ? "local in " + methodName(snapshot, root.method) : "local " + type;
  }
  return std::string(rootKindName(root.kind)) + "s to " + type;
}

}  // namespace

const ShapeTree& ShapeTree::of(const Heap& heap) {
  return cachedIndex<ShapeTree>(heap, "shapes", "Attributing memory to holders");
}

BitSet<ShapeId> ShapeTree::withDescendants(std::span<const ShapeId> tops) const {
  BitSet<ShapeId> found(shapes.size());
  for (const ShapeId top : tops) found.insert(top);
  for (const ShapeId shape : shapes.ids()) {
    if (isSome(shapes[shape].parent) && found.contains(shapes[shape].parent)) found.insert(shape);
  }
  return found;
}

std::vector<ObjectId> objectsOf(const Heap& heap, const BitSet<ShapeId>& shapes) {
  const Column<ShapeId>& shapeInOrder = ShapeTree::of(heap).shapeInOrder;
  const Column<ObjectId>& order = heap.paths().order;
  std::vector<ObjectId> objects;
  for (std::size_t position = 0; position < order.size(); ++position) {
    if (shapes.contains(shapeInOrder[position])) objects.push_back(order[position]);
  }
  return objects;
}

std::vector<ObjectId> objectsOf(const Heap& heap, std::span<const ShapeId> shapes) {
  BitSet<ShapeId> wanted(ShapeTree::of(heap).shapes.size());
  for (const ShapeId shape : shapes) wanted.insert(shape);
  return objectsOf(heap, wanted);
}

ShapeId shapeOf(const Heap& heap, ObjectId object) {
  const Column<ObjectId>& order = heap.paths().order;
  return ShapeTree::of(heap).shapeInOrder[std::find(order.begin(), order.end(), object) - order.begin()];
}

std::string holderName(const Heap& heap, HolderId holder) {
  const ShapeTree& tree = ShapeTree::of(heap);
  return placeName(heap.snapshot(), tree, tree.holders[holder].named);
}

std::string holderMechanism(const Heap& heap, HolderId holder) {
  const ShapeTree& tree = ShapeTree::of(heap);
  const Holder& held = tree.holders[holder];
  return held.named == held.entry ? "" : placeName(heap.snapshot(), tree, held.entry);
}

}  // namespace gcdump
