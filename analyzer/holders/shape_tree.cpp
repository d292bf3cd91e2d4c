#include "analyzer/holders/shape_tree.hpp"

#include "analyzer/graph/cached_index.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "dumpfmt/base/checksum.hpp"

namespace gcdump {

const ShapeTree& ShapeTree::of(const Heap& heap) {
  return cachedIndex<ShapeTree>(heap, "shapes", "Attributing memory to holders");
}

ShapeId ShapeTree::entryOf(ShapeId shape) const {
  while (!isEntry(shape) && isSome(shapes[shape].parent)) shape = shapes[shape].parent;
  return shape;
}

BitSet<ShapeId> ShapeTree::withDescendants(std::span<const ShapeId> tops) const {
  BitSet<ShapeId> found(shapes.size(), tops);
  for (const ShapeId shape : shapes.ids()) {
    if (isSome(shapes[shape].parent) && found.contains(shapes[shape].parent)) found.insert(shape);
  }
  return found;
}

std::vector<ObjectId> objectsOf(const Heap& heap, const BitSet<ShapeId>& shapes) {
  const ShapeTree& tree = ShapeTree::of(heap);
  const TypeTotals& totals = heap.totals();
  const PathTree& paths = heap.paths();
  IdRange<ObjectId> stretch{tree.shapeOf.size(), 0};
  std::uint64_t count = 0;
  shapes.forEach([&](ShapeId id) {
    const Shape& shape = tree.shapes[id];
    stretch = {std::min<std::size_t>(stretch.first, totals.firstInstance[shape.type]),
               std::max<std::size_t>(stretch.last, totals.endOfInstances[shape.type])};
    count += shape.count;
  });
  std::vector<ObjectId> objects;
  if (count == 0) return objects;
  objects.reserve(std::min<std::size_t>(count, stretch.size()));
  for (const ObjectId object : stretch) {
    if (shapes.contains(tree.shapeOf[object]) && paths.isLive(object)) objects.push_back(object);
  }
  return objects;
}

std::vector<ObjectId> objectsOf(const Heap& heap, std::span<const ShapeId> shapes) {
  return objectsOf(heap, BitSet<ShapeId>(ShapeTree::of(heap).shapes.size(), shapes));
}

std::uint64_t nameKey(std::string_view name, std::uint64_t within) {
  return checksum(asBytes(name), within);
}

}  // namespace gcdump
