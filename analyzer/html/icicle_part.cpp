#include <cmath>

#include "analyzer/graph/type_traits.hpp"
#include "analyzer/history/ledger.hpp"
#include "analyzer/holders/naming.hpp"
#include "analyzer/html/page_parts.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxBlocks = 8000;
constexpr std::size_t kMaxIcicleBytes = 1'300'000;

/// Largest first, which puts each after its parent.
std::vector<ShapeId> largestShapes(const ShapeTree& tree) {
  std::vector<ShapeId> shapes;
  for (const ShapeId shape : tree.shapes.ids()) shapes.push_back(shape);
  std::ranges::stable_sort(shapes, std::greater(),
                           [&](ShapeId shape) { return tree.shapes[shape].totalBytes; });
  return shapes;
}

std::string wayInto(const Heap& heap, ShapeId id) {
  const Snapshot& snapshot = heap.snapshot();
  const Shape& shape = ShapeTree::of(heap).shapes[id];
  if (!isSome(shape.parent)) return startName(heap, id);
  if (isSome(shape.field)) return "." + sourceFieldName(snapshot.fields[shape.field].name);
  return shape.via == ReferenceKind::Slot ? "[*]"
                                          : referenceName(snapshot, shape.example, {.kind = shape.via});
}

/// The shapes that get no block of their own: the arrays and nodes inside a collection, and the framework's
/// objects that hand nearly all they hold on to one other. An ASP.NET Core service has a dozen of those above
/// its own types.
BitSet<ShapeId> shapesToSkip(const ShapeTree& tree, const TypeTraits& traits) {
  BitSet<ShapeId> skipped(tree.shapes.size());
  for (const ShapeId id : tree.shapes.ids()) {
    const Shape& shape = tree.shapes[id];
    if (!isSome(shape.parent)) continue;
    const Shape& parent = tree.shapes[shape.parent];
    if (traits.isContainer(shape.type) && traits.isContainer(parent.type)) skipped.insert(id);
    const bool isOnTheWay =
        isSome(parent.parent) && !traits.isProgramType(parent.type) && !traits.isProgramField(parent.field);
    if (isOnTheWay && shape.totalBytes * 10 >= parent.totalBytes * 8) skipped.insert(shape.parent);
  }
  return skipped;
}

struct Block {
  std::int64_t index = 0;
  std::uint64_t bytes = 0;
  std::int64_t growth = 0;
};

/// Earlier dumps say how much a field held of a type, but not by which paths its owners were reached. Where
/// there are several, this path gets its share, and no more than the block above it can account for.
std::int64_t growthOf(const Ledger& ledger, ShapeId id, const Shape& shape, const Block& above) {
  const Content last = ledger.contentOf(id, ledger.dumps() - 1);
  const std::int64_t change = changeBetween(ledger.contentOf(id, 0).totalBytes, last.totalBytes);
  if (last.totalBytes <= shape.totalBytes) return change;
  const double share = static_cast<double>(shape.totalBytes) / static_cast<double>(last.totalBytes);
  const std::int64_t estimate = std::llround(share * static_cast<double>(change));
  return std::clamp(estimate, std::min<std::int64_t>(above.growth, 0),
                    std::max<std::int64_t>(above.growth, 0));
}

}  // namespace

nlohmann::json iciclePart(const Series& series) {
  const Snapshot& snapshot = series.last.snapshot();
  const ShapeTree& tree = ShapeTree::of(series.last);
  const std::optional<Ledger> history = series.isComparable ? std::optional<Ledger>(series) : std::nullopt;

  BoundedList blocks(kMaxIcicleBytes);
  const Totals& now = series.after().totals;
  const Block heap{0, now.liveBytes,
                   history ? changeBetween(series.before().totals.liveBytes, now.liveBytes) : 0};
  blocks.add({{"parent", -1},
              {"via", "Live heap"},
              {"type", ""},
              {"count", now.liveCount},
              {"bytes", heap.bytes},
              {"growth", heap.growth}});

  const BitSet<ShapeId> skipped = shapesToSkip(tree, series.last.traits());
  IdVector<ShapeId, Block> blockOf(tree.shapes.size());
  for (const ShapeId id : largestShapes(tree)) {
    const Shape& shape = tree.shapes[id];
    const Block above = isSome(shape.parent) ? blockOf[shape.parent] : heap;
    if (skipped.contains(id)) {
      blockOf[id] = above;
      continue;
    }
    const Block block{std::ssize(blocks.items()), shape.totalBytes,
                      history ? growthOf(*history, id, shape, above) : 0};
    const bool isAdded =
        blocks.add({{"parent", above.index},
                    {"via", (isSome(shape.parent) && skipped.contains(shape.parent) ? "… " : "") +
                                wayInto(series.last, id)},
                    {"type", sourceTypeName(snapshot.types[shape.type].name)},
                    {"count", shape.count},
                    {"bytes", block.bytes},
                    {"growth", block.growth}});
    if (!isAdded || blocks.items().size() == kMaxBlocks) break;
    blockOf[id] = block;
  }
  return {{"holdings", blocks.items()}};
}

}  // namespace gcdump
