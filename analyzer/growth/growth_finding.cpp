#include "analyzer/growth/growth_finding.hpp"

#include <fmt/core.h>

#include <set>

#include "analyzer/graph/type_traits.hpp"
#include "analyzer/growth/shape_path.hpp"
#include "analyzer/growth/sharing.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

std::string whatPilesUp(const Heap& heap, const Growth& growth, const Finding& finding, const Trend& trend) {
  const std::string mechanism = holderMechanism(heap, growth.holder);
  const std::size_t dot = std::min(mechanism.rfind('.'), mechanism.size());
  std::string place = mechanism.empty()
                          ? "here"
                          : "in its " + shortTypeName(mechanism.substr(0, dot)) + mechanism.substr(dot);
  if (growth.victims != growth.piles) {
    const std::string& pile =
        heap.snapshot().types[ShapeTree::of(heap).shapes[growth.piles.front()].type].name;
    place += ", held by " + shortTypeName(sourceTypeName(pile)) + " objects";
  }
  if (finding.countGrowth > 0) {
    return fmt::format("{} {} ({}) pile up {}.", formatCount(finding.count), finding.type,
                       formatCountChange(finding.countGrowth), place);
  }
  if (trend.added() > 0) {
    return fmt::format("{} ({}) pile up {}.",
                       formatQuantity(std::max(trend.last().items, trend.last().count), "item"),
                       formatCountChange(trend.added()), place);
  }
  return fmt::format("A {} {} grew from {} to {}.", finding.type, place, formatBytes(trend.first().bytes),
                     formatBytes(trend.last().bytes));
}

/// The entries, and the few containers inside them. A second way into those, such as a thread's way into its
/// own queue of a ConcurrentBag, is no second holder of the items.
std::vector<ShapeId> holdingShapes(const Heap& heap, const Growth& growth, std::size_t victims) {
  const ShapeTree& tree = ShapeTree::of(heap);
  std::vector<ShapeId> shapes = growth.entries;
  for (const ShapeId id : shapesAbove(tree, growth.piles.front())) {
    const Shape& shape = tree.shapes[id];
    if (shape.holder == growth.holder && heap.traits().isPlumbing(shape.type) && shape.count * 4 < victims)
      shapes.push_back(id);
  }
  return shapes;
}

/// The victims' own allocations may all have escaped the sample, or be the framework's doing, as a
/// container's are. Those of what hangs from them may then still lead to the program.
std::vector<Origin> originsOfGrowth(const Heap& heap, const Growth& growth,
                                    std::span<const ObjectId> victims) {
  std::vector<Origin> own = originsOf(heap.snapshot(), victims);
  if ((!own.empty() && own.front().isUsers) || heap.snapshot().history.objectSites.size() == 0) return own;
  std::vector<Origin> below =
      originsOf(heap.snapshot(), objectsOf(heap, ShapeTree::of(heap).withDescendants(growth.victims)));
  std::erase_if(below, [](const Origin& origin) { return !origin.isUsers; });
  for (Origin& origin : below) origin.isOfContents = true;
  return below.empty() ? own : below;
}

}  // namespace

Finding describeGrowth(const Series& series, const HolderHistory& history, const Growth& growth,
                       const Trend& trend) {
  const Heap& heap = series.last;
  const ShapeTree& tree = ShapeTree::of(heap);
  const std::vector<ObjectId> victims = objectsOf(heap, growth.victims);
  const Trend victimTrend = history.ofContents(growth.victims);

  Finding finding{
      .rule = "growth", .holder = holderName(heap, growth.holder), .confidence = trend.confidence()};
  finding.severity = finding.confidence == Confidence::Low ? Severity::Warning : Severity::Leak;
  finding.type = sourceTypeName(heap.snapshot().types[tree.shapes[growth.victims.front()].type].name);
  for (const ShapeId shape : growth.victims) finding.count += tree.shapes[shape].count;
  // The same holder and type may also occur outside this growth, which is taken not to have changed.
  const std::uint64_t elsewhere = victimTrend.last().count - finding.count;
  for (const Holding& holding : victimTrend.holdings)
    finding.countHistory.push_back(holding.count - std::min(holding.count, elsewhere));
  for (const Holding& holding : trend.holdings) finding.bytesHistory.push_back(holding.totalBytes);
  finding.countGrowth = changeBetween(finding.countHistory.front(), finding.count);
  finding.bytesGrowth = changeBetween(trend.first().totalBytes, trend.last().totalBytes);
  const Sharing sharing =
      findSharing(heap, objectsOf(heap, holdingShapes(heap, growth, victims.size())), victims);
  finding.bytes = finding.bytesFreedAlone = sharing.retention.retainedBytes;
  finding.bytesFreedTogether = sharing.retention.heldBytes;
  for (const HolderId other : sharing.otherHolders) {
    if (std::string name = holderName(heap, other); name != finding.holder)
      finding.sharedWith.push_back(std::move(name));
  }
  finding.path = shapePath(heap, growth.victims.front());
  finding.path.back().count = finding.count;
  finding.example = finding.path.back().address;
  finding.origins = originsOfGrowth(heap, growth, victims);
  finding.evidence = {whatPilesUp(heap, growth, finding, trend)};
  finding.advice = "Take objects out of this holder when their work is done, or give it a limit.";
  return finding;
}

void dropSecondHolders(const Heap& heap, std::vector<Growth>& growths) {
  const ShapeTree& tree = ShapeTree::of(heap);
  std::set<std::string> secondHolders;
  for (const Growth& growth : growths)
    secondHolders.insert(growth.finding.sharedWith.begin(), growth.finding.sharedWith.end());
  std::erase_if(growths, [&](const Growth& growth) {
    const Shape& victim = tree.shapes[growth.victims.front()];
    const bool isLeaf = victim.totalCount == victim.count && !heap.traits().isUserType(victim.type);
    const bool holdsOnlyItsInsides = heap.traits().isPlumbing(victim.type) || isLeaf;
    return growth.finding.sharedWith.empty() && secondHolders.contains(growth.finding.holder) &&
           holdsOnlyItsInsides;
  });
}

}  // namespace gcdump
