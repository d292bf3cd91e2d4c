// Large buffers, and those just under the line, that the program holds.
#include "analyzer/rules/large_objects.hpp"
#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxRetainedFindings = 5;
constexpr std::size_t kMinLargeCollections = 10;

/// One array inside a collection is the collection's business, and one that stays from dump to dump is
/// reused.
bool isWorthReporting(const Inquiry& inquiry, ShapeId shape, std::size_t count) {
  if (inquiry.isBlamed(shape) || !inquiry.isHeldByProgram(shape) || inquiry.isPooled(shape)) return false;
  const ShapeId parent = inquiry.tree.shapes[shape].parent;
  const bool isInsideCollection = isSome(parent) && inquiry.kindOf(parent) != TypeKind::Array &&
                                  inquiry.typeNameOf(parent).starts_with("System.Collections.");
  const bool holdsReferences = !inquiry.childrenOf(shape).empty();
  if (isInsideCollection || holdsReferences) return count >= kMinLargeCollections;
  // Without field names, a single buffer cannot be told from one of the framework's.
  return count > 1 || (inquiry.ledger.dumps() == 1 && inquiry.snapshot.provenance.has(Fact::Fields));
}

void checkRetained(Inquiry& inquiry) {
  const Snapshot& snapshot = inquiry.snapshot;
  std::vector<ObjectId> live;
  std::ranges::copy_if(bigObjectsOf(inquiry.heap), std::back_inserter(live),
                       [&](ObjectId object) { return inquiry.heap.paths().isLive(object); });
  // One field may be reached on several paths.
  std::map<ShapeId, std::vector<ObjectId>> groups;
  std::map<std::pair<HolderId, TypeId>, ShapeId> firstShapes;
  for (const auto& [shape, objects] : inquiry.groupByShape(live)) {
    if (!isWorthReporting(inquiry, shape, objects.size())) continue;
    const Shape& held = inquiry.tree.shapes[shape];
    std::ranges::copy(
        objects,
        std::back_inserter(groups[firstShapes.try_emplace({held.holder, held.type}, shape).first->second]));
  }
  std::vector<ShapeId> shapes;
  shapes.reserve(groups.size());
  for (const auto& [shape, objects] : groups) shapes.push_back(shape);
  std::ranges::stable_sort(shapes, std::greater{},
                           [&](ShapeId shape) { return inquiry.tree.shapes[shape].bytes; });
  shapes.resize(std::min(shapes.size(), kMaxRetainedFindings));
  for (const ShapeId shape : shapes) {
    std::vector<ObjectId>& objects = groups[shape];
    std::ranges::sort(objects);
    std::vector<ObjectId> large;
    std::ranges::copy_if(objects, std::back_inserter(large),
                         [&](ObjectId object) { return isLarge(snapshot, object); });
    Finding finding = inquiry.describe("loh-buffer", shape, large.empty() ? objects : large);
    explainBigObjects(snapshot, objects, "held here", finding);
    inquiry.findings.push_back(std::move(finding));
  }
}

}  // namespace

const Rule kLohRetainedRule{{"loh-buffer"}, {}, checkRetained};

}  // namespace gcdump
