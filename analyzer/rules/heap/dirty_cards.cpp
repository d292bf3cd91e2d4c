// Old objects that keep getting references to new ones, so that every young collection scans them.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

/// 2.5 MB of old objects, which is about a millisecond of each pause.
constexpr std::uint64_t kMinDirtyCards = 10'000;
constexpr std::size_t kCardsToTrace = 256;
constexpr std::size_t kMaxReferencesToTrace = 256;

/// A live old object under a card, and the first of its references that leads to a young one.
struct OldToYoung {
  ObjectId source = kNone<ObjectId>;
  FieldId field = kNone<FieldId>;
};

OldToYoung traceCard(const Inquiry& inquiry, Address card) {
  const Snapshot& snapshot = inquiry.snapshot;
  IdRange<ObjectId> objects = snapshot.objectsIn(card, card + kCardSize);
  if (const ObjectId reachingIn = snapshot.objectAt(card); isSome(reachingIn))
    objects.first = raw(reachingIn);
  for (const ObjectId source : objects) {
    if (!inquiry.heap.paths().isLive(source)) continue;
    // A long array is taken at the card's word.
    if (snapshot.objects.targetsOf(source).size() > kMaxReferencesToTrace) return {source};
    OldToYoung found;
    snapshot.objects.visitReferences(source, [&](const Reference& reference) {
      if (snapshot.generationOf(reference.target) < Generation::Gen2)
        found = {source, snapshot.fieldOf(source, reference)};
      return !isSome(found.source);
    });
    if (isSome(found.source)) return found;
  }
  return {};
}

void checkCards(Inquiry& inquiry) {
  const Snapshot& snapshot = inquiry.snapshot;
  const Readings cards =
      inquiry.read([](const Summary& summary) { return summary.gauges.oldDirtyCards; }, Fact::Cards);
  if (std::ranges::min(cards.values) < kMinDirtyCards) return;

  const std::vector<Address> sample = evenSample(findOldDirtyCards(snapshot), kCardsToTrace);
  std::map<std::pair<TypeId, FieldId>, std::uint64_t> votes;
  std::map<std::pair<TypeId, FieldId>, ObjectId> examples;
  for (const Address card : sample) {
    const OldToYoung found = traceCard(inquiry, card);
    if (!isSome(found.source)) continue;
    const std::pair key(snapshot.objects.types[found.source], found.field);
    ++votes[key];
    examples.emplace(key, found.source);
  }
  if (votes.empty()) return;
  const auto [type, field] = commonest(votes);
  const std::uint64_t blamedCards = cards.last() * votes[{type, field}] / sample.size();
  if (blamedCards < kMinDirtyCards) return;
  const ObjectId example = examples[{type, field}];
  const ShapeId shape = shapeOf(inquiry.heap, example);
  if (inquiry.isBlamed(shape) || (!inquiry.traits.isUserType(type) && !inquiry.isHeldByUser(shape))) return;

  Finding finding = inquiry.describe("dirty-cards", shape, std::span(&example, 1));
  if (inquiry.traits.isUserField(field)) finding.holder = qualifiedFieldName(snapshot, field);
  finding.count = finding.path.back().count = inquiry.tree.shapes[shape].count;
  finding.bytes = blamedCards * kCardSize;
  finding.evidence = {
      fmt::format("Old {} objects refer to new ones through this. Every young collection has to scan about "
                  "{} of them, under {} of {}.",
                  finding.type, formatBytes(finding.bytes), formatCount(blamedCards),
                  formatQuantity(cards.last(), "dirty card"))};
  finding.advice =
      "Update the old objects in place, with values or structs, instead of giving them new objects.";
  inquiry.findings.push_back(std::move(finding));
}

}  // namespace

const HeapRule kDirtyCardsRule{{"dirty-cards"}, {Fact::Cards, Fact::Generations}, checkCards};

}  // namespace gcdump
