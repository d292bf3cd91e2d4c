// Collections that reserve far more room than they use.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinUnusedBytes = 1'000'000;
/// Doubling leaves up to half of an array unused, which is no fault.
constexpr std::uint64_t kMinRoomPerItem = 4;
constexpr std::size_t kMaxSparseShapes = 5;

struct Occupancy {
  std::uint64_t items = 0;
  std::uint64_t capacity = 0;
  std::uint64_t unusedBytes = 0;

  bool isSparse() const { return capacity > items * kMinRoomPerItem; }
};

/// All zero for an object that is no collection over arrays.
Occupancy occupancyOf(const Snapshot& snapshot, ObjectId collection) {
  const std::uint32_t* count = snapshot.details[FieldFact::Count].find(collection);
  if (count == nullptr) return {};
  Occupancy occupancy{*count};
  for (const ObjectId part : snapshot.objects.targetsOf(collection)) {
    const std::uint64_t length = snapshot.objects.lengths[part];
    if (snapshot.typeOf(part).kind != TypeKind::Array || length < *count) continue;
    occupancy.capacity = std::max(occupancy.capacity, length);
    occupancy.unusedBytes += (length - *count) * snapshot.typeOf(part).componentSize;
  }
  return occupancy;
}

/// Judges by the items that the shape's holder has in collections of its type.
bool mayBeSparse(const Inquiry& inquiry, ShapeId id) {
  const Shape& shape = inquiry.tree.shapes[id];
  if (shape.totalBytes < kMinUnusedBytes || inquiry.traits.isBuffer(shape.type) ||
      inquiry.snapshot.details[FieldFact::Count].find(shape.example) == nullptr)
    return false;
  const Content content = inquiry.ledger.contentOf(id, inquiry.ledger.dumps() - 1);
  const std::uint64_t items = content.items * shape.count / std::max<std::uint64_t>(content.count, 1);
  return std::ranges::any_of(inquiry.childrenOf(id), [&](ShapeId child) {
    const Shape& array = inquiry.tree.shapes[child];
    const Type& type = inquiry.snapshot.types[array.type];
    const std::uint64_t room = array.bytes - std::min(array.bytes, array.count * type.baseSize);
    return type.kind == TypeKind::Array && room >= kMinUnusedBytes / 2 &&
           room > items * type.componentSize * (kMinRoomPerItem - 1);
  });
}

void reportSparse(Inquiry& inquiry, ShapeId shape) {
  Occupancy total;
  std::vector<ObjectId> sparse;
  for (const ObjectId collection : objectsOf(inquiry.heap, std::span(&shape, 1))) {
    const Occupancy occupancy = occupancyOf(inquiry.snapshot, collection);
    if (!occupancy.isSparse()) continue;
    sparse.push_back(collection);
    total = {total.items + occupancy.items, total.capacity + occupancy.capacity,
             total.unusedBytes + occupancy.unusedBytes};
  }
  if (total.unusedBytes < kMinUnusedBytes) return;
  Finding finding = inquiry.describe("sparse-collection", shape, sparse);
  finding.notes = {fmt::format("{} {} room for {} and {} {}, which leaves {} unused.",
                               countedVictims(finding), sparse.size() == 1 ? "has" : "have",
                               formatQuantity(total.capacity, "item"), sparse.size() == 1 ? "holds" : "hold",
                               formatCount(total.items), formatBytes(total.unusedBytes))};
  finding.advice =
      "Ask for less capacity, or call TrimExcess after a peak. Clear does not shrink a collection.";
  inquiry.findings.push_back(std::move(finding));
  for (const ShapeId child : inquiry.childrenOf(shape)) {
    if (inquiry.childrenOf(child).empty()) inquiry.blame(std::span(&child, 1));
  }
}

void checkSparse(Inquiry& inquiry) {
  std::vector<ShapeId> shapes;
  for (const ShapeId shape : inquiry.tree.shapes.ids()) {
    if (!mayBeSparse(inquiry, shape) || inquiry.isBlamed(shape)) continue;
    if (inquiry.isHeldByProgram(shape) && !inquiry.isPooled(shape)) shapes.push_back(shape);
  }
  std::ranges::stable_sort(shapes, std::greater{},
                           [&](ShapeId shape) { return inquiry.tree.shapes[shape].totalBytes; });
  shapes.resize(std::min(shapes.size(), kMaxSparseShapes));
  for (const ShapeId shape : shapes) reportSparse(inquiry, shape);
}

}  // namespace

const Rule kSparseCollectionsRule{{"sparse-collection"}, {Fact::FieldFacts, Fact::Lengths}, checkSparse};

}  // namespace gcdump
