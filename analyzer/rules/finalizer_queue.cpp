// Dead objects that wait for the one finalizer thread.
#include <fmt/core.h>

#include "analyzer/graph/retention.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

/// Any collection may queue some objects for a moment.
constexpr std::uint64_t kMinQueueGrowth = 20;
constexpr std::uint64_t kSwingOfForcedQueue = 10'000;
constexpr std::uint64_t kMinStandingQueue = 1000;
/// Between dumps that are closer than this, a slow finalizer may not have returned either.
constexpr std::uint64_t kMinBlockedMs = 1000;

/// What the finalizer thread's roots show of its stack.
struct FinalizerActivity {
  std::string method;  ///< The finalizer that is running, or "".
  std::string wait;    ///< The framework method in which it waits for another thread, or "".
};

FinalizerActivity finalizerActivityOf(const Snapshot& snapshot) {
  FinalizerActivity activity;
  if (const ObjectId object = findObjectBeingFinalized(snapshot); isSome(object)) {
    activity.method = methodName(snapshot, snapshot.typeOf(object).finalizer);
  }
  for (const Root& root : snapshot.roots) {
    if (!isSome(root.thread) || !snapshot.threads[root.thread].isFinalizer || !isSome(root.method)) continue;
    const Method& method = snapshot.methods[root.method];
    const bool waits = method.name.find("Wait") != std::string::npos ||
                       method.name.find("Enter") != std::string::npos || method.name == "Join";
    // Thread.Sleep goes through the wait subsystem too, and does end.
    const bool isLowLevel = method.typeName.starts_with("System.Threading.WaitSubsystem") ||
                            method.typeName.starts_with("System.Threading.LowLevel");
    if (waits && !isLowLevel && method.typeName.starts_with("System.Threading."))
      activity.wait = methodName(snapshot, root.method);
    if (method.name == "Finalize") activity.method = methodName(snapshot, root.method);
  }
  return activity;
}

/// Whether no finalizer has returned between the last two dumps, though there was work.
bool isFinalizerBlocked(const Inquiry& inquiry, const FinalizerActivity& activity) {
  const auto standsStill = [](const HolderHistory& readings) {
    return readings.isSeries() && readings.readings.end()[-2].count == readings.last().count;
  };
  const HolderHistory running =
      inquiry.read([](const Summary& summary) { return raw(summary.gauges.beingFinalized); }, Fact::Stacks);
  const HolderHistory finalized =
      inquiry.read([](const Summary& summary) { return summary.gauges.finalized; }, Fact::Allocations);
  const HolderHistory queued =
      inquiry.read([](const Summary& summary) { return summary.gauges.readyToFinalize; });
  const auto hadWork = [](const HolderHistory& readings) {
    return readings.isSeries() && readings.readings.end()[-2].count != 0;
  };
  const HolderHistory times = inquiry.read([](const Summary& summary) { return summary.process.dumpTimeMs; });
  const bool isTooSoon =
      hadWork(times) && times.last().count - times.readings.end()[-2].count < kMinBlockedMs;
  const bool isWaiting = !activity.wait.empty();
  if (finalized.isSeries()) {
    return standsStill(finalized) && (hadWork(running) || hadWork(queued)) && (isWaiting || !isTooSoon);
  }
  return isWaiting || (standsStill(running) && running.last().count != 0 && !isTooSoon);
}

Finding describeQueue(const Inquiry& inquiry) {
  const Snapshot& snapshot = inquiry.snapshot;
  std::vector<ObjectId> queued;
  std::map<TypeId, std::uint64_t> types;
  for (const Root& root : snapshot.roots) {
    if (root.kind != RootKind::FinalizerQueue || !isSome(root.object)) continue;
    queued.push_back(root.object);
    ++types[snapshot.objects.types[root.object]];
  }
  Finding finding{.holder = "finalizer queue", .count = queued.size()};
  if (queued.empty()) return finding;
  finding.bytes = retentionOf(inquiry.heap, queued).retainedBytes;
  const TypeId type = commonest(types);
  finding.type = sourceTypeName(snapshot.types[type].name);
  finding.example = snapshot.addressOf(
      *std::ranges::find(queued, type, [&](ObjectId object) { return snapshot.objects.types[object]; }));
  finding.path = {{finding.holder, finding.type, finding.example, types[type]}};
  finding.origins = originsOf(inquiry.heap, queued);
  return finding;
}

/// Whether the queue is more than what a collection has just put there.
bool hasBacklog(const HolderHistory& queued, bool isForced) {
  const std::uint64_t previous = queued.isSeries() ? queued.readings.end()[-2].count : 0;
  if (!isForced) return previous != 0;
  // A forced collection queues all that died since the last one, which may be hundreds in a healthy program.
  return previous >= kMinStandingQueue && queued.last().count * 4 > previous * 5;
}

void checkFinalizerQueue(Inquiry& inquiry) {
  const auto isQueued = [&](ShapeId shape) { return inquiry.rootKindOf(shape) == RootKind::FinalizerQueue; };
  // What only the queue holds is garbage, whichever pattern it forms.
  Finding finding = describeQueue(inquiry);
  inquiry.takeSymptoms(finding, [&](const Suspect& suspect) { return isQueued(suspect.member()); });
  std::vector<ShapeId> tops;
  for (const ShapeId shape : inquiry.tree.shapes.ids()) {
    if (!isSome(inquiry.tree.shapes[shape].parent) && isQueued(shape)) tops.push_back(shape);
  }
  inquiry.blame(tops);

  const HolderHistory queued =
      inquiry.read([](const Summary& summary) { return summary.gauges.readyToFinalize; });
  if (queued.last().count == 0) return;
  const FinalizerActivity activity = finalizerActivityOf(inquiry.snapshot);
  const bool isBlocked = isFinalizerBlocked(inquiry, activity);
  // dotnet-gcdump forces a collection, so its files always show a queue that was just filled.
  const bool isForced = inquiry.snapshot.provenance.source == SourceKind::GcDumpFile;
  const bool hasGrown = (isBlocked || hasBacklog(queued, isForced)) &&
                        judgeFigure(queued, isForced ? kSwingOfForcedQueue : kMinQueueGrowth, finding);
  if (!isBlocked && !hasGrown && (isForced || queued.last().count < kMinStandingQueue)) return;

  if (isForced && queued.readings.size() == 2) {
    finding.severity = Severity::Warning;
    finding.confidence = Confidence::Low;
  }
  finding.rule = isBlocked ? "blocked-finalizer" : "finalizer-backlog";
  finding.notes = {fmt::format("{} wait for the finalizer thread, most of them {}.",
                               formatQuantity(finding.count, "dead object"), finding.type)};
  if (!activity.method.empty()) {
    finding.notes.push_back(fmt::format("That thread is {} in {}{}.", isBlocked ? "stuck" : "now",
                                        activity.method,
                                        activity.wait.empty() ? "" : ", at " + activity.wait));
  }
  finding.advice = isBlocked
                       ? "Never wait or lock in a finalizer. Until it returns, no finalizable object is "
                         "freed and exit can hang."
                       : "Dispose these objects, so that they need no finalizer, and keep finalizers short.";
  inquiry.findings.push_back(std::move(finding));
}

}  // namespace

const Rule kFinalizerQueueRule{{"blocked-finalizer", "finalizer-backlog"}, {}, checkFinalizerQueue};

}  // namespace gcdump
