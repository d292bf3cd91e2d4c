// Old objects that keep getting references to new ones, so that every young collection scans them.
#include <fmt/core.h>

#include "analyzer/graph/type_totals.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// 2.5 MB of old objects, which is about a millisecond of each pause.
constexpr std::uint64_t kMinDirtyCards = 10'000;
constexpr std::size_t kCardsToTrace = 256;
constexpr std::size_t kMaxReferencesToTrace = 32;

/// A reference from a live old object under a card to a young one.
struct OldToYoung {
  ObjectId source = kNone<ObjectId>;
  ObjectId target = kNone<ObjectId>;
  FieldId field = kNone<FieldId>;
};

OldToYoung findYoungTarget(const Snapshot& snapshot, ObjectId source, Address card) {
  const auto isYoung = [&](ObjectId target) { return snapshot.generationOf(target) < Generation::Gen2; };
  std::span<const ObjectId> targets = snapshot.objects.targetsOf(source);
  if (targets.size() > kMaxReferencesToTrace) {
    // Of a long array, about the part that lies under the card.
    const Address start = snapshot.addressOf(source);
    const double share =
        static_cast<double>(std::max(card, start) - start) / static_cast<double>(snapshot.sizeOf(source));
    const auto first = static_cast<std::size_t>(share * static_cast<double>(targets.size()));
    targets = targets.subspan(std::min(first, targets.size() - kMaxReferencesToTrace), kMaxReferencesToTrace);
  }
  const auto young = std::ranges::find_if(targets, isYoung);
  if (young == targets.end()) return {};
  if (snapshot.typeOf(source).kind == TypeKind::Array) return {source, *young};
  return {source, *young, snapshot.fieldOf(source, referenceBetween(snapshot, source, *young))};
}

OldToYoung traceCard(const Inquiry& inquiry, Address card) {
  IdRange<ObjectId> objects = inquiry.snapshot.objectsIn(card, card + kCardSize);
  if (const ObjectId reachingIn = inquiry.snapshot.objectAt(card); isSome(reachingIn))
    objects.first = raw(reachingIn);
  for (const ObjectId source : objects) {
    if (!inquiry.heap.paths().isLive(source)) continue;
    if (const OldToYoung found = findYoungTarget(inquiry.snapshot, source, card); isSome(found.source))
      return found;
  }
  return {};
}

/// A structure that was just built also has young parts, but only until two gen1 collections have promoted
/// them, and it leaves no replaced ones behind.
bool isRewritten(const Inquiry& inquiry, ObjectId target, std::uint64_t cards) {
  const HolderHistory collections = inquiry.read([](const Summary& summary) {
    return summary.process.collections.size() > 1 ? summary.process.collections[1] : 0;
  });
  return (collections.isSeries() && recentOf(collections) >= 2) ||
         inquiry.heap.totals().byType[inquiry.snapshot.objects.types[target]].deadCount >= cards;
}

void checkCards(Inquiry& inquiry) {
  const Snapshot& snapshot = inquiry.snapshot;
  const HolderHistory cards =
      inquiry.read([](const Summary& summary) { return summary.gauges.oldDirtyCards; }, Fact::Cards);
  if (std::ranges::min(cards.readings, {}, &Reading::count).count < kMinDirtyCards) return;

  const std::vector<Address> sample = evenSample(findOldDirtyCards(snapshot), kCardsToTrace);
  std::map<std::pair<TypeId, FieldId>, std::uint64_t> votes;
  std::map<std::pair<TypeId, FieldId>, OldToYoung> examples;
  for (const Address card : sample) {
    const OldToYoung found = traceCard(inquiry, card);
    if (!isSome(found.source)) continue;
    const std::pair key(snapshot.objects.types[found.source], found.field);
    ++votes[key];
    examples.emplace(key, found);
  }
  if (votes.empty()) return;
  const auto [type, field] = commonest(votes);
  const std::uint64_t blamedCards = cards.last().count * votes[{type, field}] / sample.size();
  if (blamedCards < kMinDirtyCards || !isRewritten(inquiry, examples[{type, field}].target, blamedCards))
    return;
  const ObjectId example = examples[{type, field}].source;
  const ShapeId shape = inquiry.tree.shapeOf[example];
  if (inquiry.isBlamed(shape) || (!inquiry.traits.isProgramType(type) && !inquiry.isHeldByProgram(shape)))
    return;

  Finding finding = inquiry.describe("dirty-cards", shape, std::span(&example, 1));
  if (inquiry.traits.isProgramField(field)) finding.holder = qualifiedFieldName(snapshot, field);
  finding.count = finding.path.back().count = inquiry.tree.shapes[shape].count;
  finding.bytes = blamedCards * kCardSize;
  finding.notes = {
      fmt::format("Old {} objects refer to new ones through this. Every young collection has to scan about "
                  "{} of them, under {} of {}.",
                  finding.type, formatBytes(finding.bytes), formatCount(blamedCards),
                  formatQuantity(cards.last().count, "dirty card"))};
  finding.advice =
      "Update the old objects in place, with values or structs, instead of giving them new objects.";
  inquiry.findings.push_back(std::move(finding));
}

}  // namespace

const Rule kDirtyCardsRule{{"dirty-cards"}, {Fact::Cards, Fact::Generations}, checkCards};

}  // namespace gcdump
