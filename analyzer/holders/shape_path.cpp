#include "analyzer/holders/shape_path.hpp"

#include "analyzer/graph/step_name.hpp"
#include "analyzer/graph/type_traits.hpp"
#include "analyzer/holders/naming.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

std::string edgeInto(const Heap& heap, ObjectId object) {
  return stepName(heap.snapshot(), heap.paths().parents[object], object, false);
}

/// The way from one object of a folded shape to the next: "._next*", or "(._children._items[*])*". A
/// multicast delegate lists delegates of its own type, which is one step and no chain.
std::string loopEdges(const Heap& heap, const Shape& shape) {
  const Snapshot& snapshot = heap.snapshot();
  const PathTree& paths = heap.paths();
  std::string edges;
  std::size_t hops = 0;
  ObjectId object = shape.foldedExample;
  do {
    edges.insert(0, edgeInto(heap, object));
    object = paths.parents[object];
  } while (++hops < ShapeTree::kMaxDepth && !paths.startsPath(object) &&
           snapshot.typeOf(object).name != snapshot.types[shape.type].name);
  if (snapshot.types[shape.type].kind == TypeKind::Delegate) return edges;
  return hops == 1 ? edges + "*" : "(" + edges + ")*";
}

}  // namespace

std::vector<ShapeId> shapesAbove(const ShapeTree& tree, ShapeId shape) {
  std::vector<ShapeId> chain;
  for (; isSome(shape); shape = tree.shapes[shape].parent) chain.push_back(shape);
  std::ranges::reverse(chain);
  return chain;
}

RetentionPath shapePath(const Heap& heap, ShapeId shape) {
  const Snapshot& snapshot = heap.snapshot();
  const TypeTraits& traits = heap.traits();
  const ShapeTree& tree = ShapeTree::of(heap);
  RetentionPath path;
  std::size_t containersInARow = 0;
  std::string intoInvocationList;
  for (const ShapeId id : shapesAbove(tree, shape)) {
    const Shape& step = tree.shapes[id];
    const bool isRoot = !isSome(step.parent);
    const bool isContainer = traits.isContainer(step.type);
    PathStep named{isRoot ? startName(heap, id) : edgeInto(heap, step.example),
                   sourceTypeName(snapshot.types[step.type].name), snapshot.addressOf(step.example),
                   step.count};
    const bool isMulticast =
        isSome(step.foldedExample) && snapshot.types[step.type].kind == TypeKind::Delegate;
    // Targets hang from the delegates in the list, and only the list itself from the multicast delegate.
    if (snapshot.types[step.type].kind != TypeKind::Array) named.edge.insert(0, intoInvocationList);
    intoInvocationList = isMulticast ? loopEdges(heap, step) : "";
    if (isMulticast) {
      named.count = 1;
    } else if (isSome(step.foldedExample) && isRoot) {
      path.push_back({named.edge, named.type, named.address});
      named.edge = loopEdges(heap, step);
    } else if (tree.holderOf(id).kind == HolderKind::Links && tree.isEntry(id) &&
               isSome(step.foldedExample)) {
      named.edge += "*";
    } else if (isSome(step.foldedExample)) {
      named.edge += loopEdges(heap, step);
    }
    // The first node of a list is one step with the others.
    const bool continuesList = tree.holderOf(id).kind == HolderKind::Links && path.size() > 1;
    if (continuesList) named.count += path.back().count;
    appendStep(path, std::move(named), containersInARow > 1 || continuesList);
    containersInARow = isContainer ? containersInARow + 1 : 0;
  }
  return path;
}

}  // namespace gcdump
