// The program's objects that were disposed, and are still held, where no holder is seen to accumulate them.
#include "analyzer/findings/suspect_finding.hpp"
#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

/// A field that still names the last one, or a short history of them, is usual.
constexpr std::size_t kMinDisposed = 10;
constexpr std::uint64_t kMinDisposedBytes = 1'000'000;
constexpr std::size_t kMaxDisposedFindings = 5;

/// An event goes on calling its subscribers, so a single disposed one is a fault.
bool callsDisposed(const Finding& finding) {
  return finding.disposed != 0 && finding.rule.ends_with("-event");
}

std::optional<Finding> judgeDisposed(const Inquiry& inquiry, ShapeId shape,
                                     const std::vector<ObjectId>& disposed) {
  const State state = inquiry.verdicts[inquiry.ledger.accountOf(shape)].state();
  if (state == State::TurningOver || state == State::Bounded || inquiry.isPooled(shape)) return std::nullopt;
  const Shape& held = inquiry.tree.shapes[shape];
  if (isSome(held.parent) && inquiry.kindOf(held.parent) == TypeKind::Delegate) {
    Suspect subscribers = examine(inquiry, held.holder);
    subscribers.victims = {shape};
    subscribers.history = inquiry.ledger.historyOf(held.holder);
    Finding finding = describeSuspect(inquiry, subscribers);
    finding.accounts.clear();
    finding.severity = Severity::Leak;
    if (callsDisposed(finding)) return finding;
  }
  const bool isLocal = inquiry.tree.holderOf(shape).kind == HolderKind::Local;
  if (isLocal || (disposed.size() < kMinDisposed && held.totalBytes < kMinDisposedBytes)) return std::nullopt;
  Finding finding = inquiry.describe("disposed-rooted", shape, disposed);
  finding.says = "were disposed, and are still held here";
  finding.advice = "Take an object out of this holder when it is disposed.";
  return finding;
}

void checkDisposed(Inquiry& inquiry) {
  for (Suspect& suspect : inquiry.suspects) {
    if (callsDisposed(suspect.finding)) suspect.finding.severity = Severity::Leak;
  }
  std::vector<ObjectId> disposed;
  std::ranges::copy_if(
      inquiry.snapshot.details[FieldFact::Disposed].objects, std::back_inserter(disposed),
      [&](ObjectId object) { return inquiry.traits.isProgramType(inquiry.snapshot.objects.types[object]); });
  // Shapes come from the top down, so a disposed owner is reported, and not its disposed parts.
  std::size_t reported = 0;
  for (const auto& [shape, objects] : inquiry.groupByShape(disposed)) {
    if (reported == kMaxDisposedFindings || inquiry.isBlamed(shape)) continue;
    if (std::optional<Finding> finding = judgeDisposed(inquiry, shape, objects)) {
      inquiry.blame(std::span(&shape, 1));
      inquiry.findings.push_back(std::move(*finding));
      ++reported;
    }
  }
}

}  // namespace

const Rule kDisposedRule{{"disposed-rooted"}, {Fact::FieldFacts}, checkDisposed};

}  // namespace gcdump
