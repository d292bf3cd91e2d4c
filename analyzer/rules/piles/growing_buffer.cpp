// A buffer that only gets longer.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// A buffer that is reused holds a little more at one moment than at another.
constexpr std::int64_t kMinAddedLength = 64'000;

/// Whether the shape is one or more streams or builders whose length is known.
bool countsItsLength(const Inquiry& inquiry, ShapeId shape) {
  return (inquiry.is(shape, "MemoryStream") || inquiry.is(shape, "StringBuilder")) &&
         inquiry.tree.shapes[shape].items != 0;
}

bool isChunked(const Pile& pile) {
  return pile.inquiry.is(pile.item(), "StringBuilder") &&
         isSome(pile.inquiry.tree.shapes[pile.item()].foldedExample);
}

bool isBufferPile(const Pile& pile) {
  const TypeKind kind = pile.inquiry.kindOf(pile.item());
  if (isChunked(pile)) return true;
  if (pile.growth.finding.countGrowth > 0) return false;
  return countsItsLength(pile.inquiry, pile.item()) ||
         (pile.item() == pile.entry() && (kind == TypeKind::Array || kind == TypeKind::String));
}

bool explainBuffer(const Pile& pile, Finding& finding) {
  const Inquiry& inquiry = pile.inquiry;
  // The stream around this array says more.
  if (countsItsLength(inquiry, pile.owner())) return false;
  finding.advice = "Write it out and reset it from time to time, or give it a maximum size.";
  if (isChunked(pile)) {
    finding.evidence = {fmt::format("This StringBuilder grew from {} to {}.",
                                    formatBytes(finding.bytesHistory.front()),
                                    formatBytes(finding.bytesHistory.back()))};
    return finding.bytesGrowth >= kMinAddedLength;
  }
  if (!countsItsLength(inquiry, pile.item())) return true;
  const std::uint64_t key = inquiry.tree.holders[pile.growth.holder].key;
  const Readings length =
      inquiry.read([&](const Summary& summary) { return summary.holders.of(key).items; }, Fact::FieldFacts);
  finding.evidence = {fmt::format("The length of this {} grew from {} to {}.", finding.type,
                                  formatCount(length.values.front()), formatCount(length.last()))};
  return length.added() >= kMinAddedLength;
}

}  // namespace

const PileRule kGrowingBufferRule{"growing-buffer", PileRule::kOnlyWithGrowth, isBufferPile, explainBuffer};

}  // namespace gcdump
