// Large buffers that pile up in a collection.
#include <fmt/core.h>

#include "analyzer/rules/large_objects.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

ShapeId largeBuffersOf(const Pile& pile) {
  const Inquiry& inquiry = pile.inquiry;
  return pile.carried([&](ShapeId id) {
    const Shape& shape = inquiry.tree.shapes[id];
    return shape.bytes >= shape.count * nearThreshold(inquiry.snapshot) &&
           shape.bytes * 2 >= inquiry.tree.shapes[pile.item()].totalBytes;
  });
}

bool isLargePile(const Pile& pile) {
  return pile.growth.finding.countGrowth > 0 && isSome(largeBuffersOf(pile)) &&
         !pile.inquiry.isPooled(pile.item());
}

bool explainLargePile(const Pile& pile, Finding& finding) {
  const ShapeId buffers = largeBuffersOf(pile);
  const Shape& shape = pile.inquiry.tree.shapes[buffers];
  const Snapshot& snapshot = pile.inquiry.snapshot;
  const std::uint64_t size = shape.bytes / shape.count;
  finding.evidence = {
      fmt::format("{} pile up here, {} about {} bytes each{}. {}", countedVictims(finding),
                  buffers == pile.victim() ? "of" : "with a " + pile.inquiry.typeNameOf(buffers) + " of",
                  formatCount(size), size < snapshot.process.lohThreshold ? ", just under the threshold" : "",
                  thresholdSentence(snapshot))};
  finding.advice = "Let go of them when their work is done, and rent such buffers from ArrayPool<T>.Shared.";
  return true;
}

}  // namespace

const PileRule kLargePileRule{"loh-buffer", PileRule::kOnlyWithGrowth, isLargePile, explainLargePile};

}  // namespace gcdump
