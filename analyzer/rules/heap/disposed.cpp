// The program's objects that were disposed, and are still held.
#include <fmt/core.h>

#include "analyzer/growth/framework_caches.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::string_view kDisposedRuleName = "disposed-rooted";
/// A field that still names the last one or two is usual.
constexpr std::size_t kMinDisposedInCollection = 3;
constexpr std::size_t kMinDisposedInFields = 10;
constexpr std::uint64_t kMinDisposedBytes = 1'000'000;
constexpr std::size_t kMaxDisposedFindings = 5;

std::vector<ObjectId> liveDisposedObjects(const Inquiry& inquiry) {
  const PathTree& paths = inquiry.heap.paths();
  std::vector<ObjectId> disposed;
  for (const ObjectId object : inquiry.snapshot.details[FieldFact::Disposed].objects) {
    if (paths.isLive(object) && inquiry.traits.isUserType(inquiry.snapshot.objects.types[object]))
      disposed.push_back(object);
  }
  return disposed;
}

/// A finished victim is evidence of a leak, and says more than a bare collection does.
void addDisposal(Finding& finding, std::uint64_t disposed) {
  if (finding.evidence.empty() || finding.rule == kCollectionRule.name || finding.rule == "growth") {
    finding.rule = kDisposedRuleName;
    finding.advice = "Take an object out of this holder when it is disposed.";
  }
  if (finding.evidence.empty()) {
    finding.evidence = {fmt::format("{} {} disposed, and still held here.", countedVictims(finding),
                                    disposed == 1 ? "is" : "are")};
  } else {
    finding.evidence.push_back(
        fmt::format("{} of them {} disposed.", formatCount(disposed), disposed == 1 ? "is" : "are"));
  }
}

/// Returns whether it is worth a finding.
bool reportDisposed(Inquiry& inquiry, ShapeId shape, const std::vector<ObjectId>& disposed) {
  Growth growth = pileAround(inquiry, shape, disposed.size());
  const Pile pile(inquiry, growth);
  const RootKind root = inquiry.rootKindOf(shape);
  const bool isLocal = root == RootKind::Stack && !isSome(pile.owner());
  if (isLocal || inquiry.isPooled(pile.item()) || isFrameworkCache(inquiry.heap, growth.holder)) return false;

  const PileRule* rule = ruleFor(pile);
  const bool isSubscriber =
      pile.item() == shape && (rule == &kStaticEventRule || rule == &kInstanceEventRule);
  const bool isListed =
      pile.item() != pile.entry() || (rule != nullptr && rule->minItems != PileRule::kOnlyWithGrowth);
  const bool isPiled =
      isListed && disposed.size() >= kMinDisposedInCollection &&
      (pile.item() == shape || !inquiry.traits.isUserType(inquiry.tree.shapes[pile.item()].type));
  if (!isSubscriber && !isPiled && disposed.size() < kMinDisposedInFields &&
      inquiry.tree.shapes[shape].totalBytes < kMinDisposedBytes)
    return false;

  Finding& finding = growth.finding = inquiry.describe(kDisposedRuleName, shape, disposed);
  finding.holder = holderName(inquiry.heap, growth.holder);
  // Where dumps show that a collection did not grow, it may be a bounded history.
  if (isSubscriber || (isPiled && !inquiry.series.isComparable)) finding.severity = Severity::Leak;
  if (rule != nullptr && rule->minItems != PileRule::kOnlyWithGrowth && (isSubscriber || isPiled)) {
    finding.rule = rule->name;
    if (!rule->explain(pile, finding)) return false;
  }
  addDisposal(finding, disposed.size());
  inquiry.blame(std::span(&shape, 1));
  inquiry.piles.push_back(std::move(growth));
  return true;
}

void checkDisposed(Inquiry& inquiry) {
  const auto groups = inquiry.groupByShape(liveDisposedObjects(inquiry));
  for (Growth& pile : inquiry.piles) {
    std::uint64_t disposed = 0;
    for (const ShapeId victim : pile.victims)
      disposed += groups.contains(victim) ? groups.at(victim).size() : 0;
    if (disposed == 0 || inquiry.isPooled(pile.piles.front())) continue;
    if (disposed * 2 >= pile.finding.count || pile.finding.rule.ends_with("-event"))
      pile.finding.severity = Severity::Leak;
    addDisposal(pile.finding, disposed);
  }
  // Shapes come from the top down, so a disposed owner is reported, and not its disposed parts.
  std::size_t reported = 0;
  for (const auto& [shape, disposed] : groups) {
    if (reported < kMaxDisposedFindings && !inquiry.isBlamed(shape) &&
        reportDisposed(inquiry, shape, disposed))
      ++reported;
  }
}

}  // namespace

const HeapRule kDisposedRule{{kDisposedRuleName}, {Fact::FieldFacts}, checkDisposed};

}  // namespace gcdump
