// Threads that start and never end.
#include <fmt/core.h>

#include "analyzer/graph/dominator_tree.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::int64_t kMinAddedThreads = 10;
/// The thread pool grows by itself, and some of the framework's threads take a moment to end.
constexpr std::int64_t kMinAddedFrameworkThreads = 100;
constexpr std::uint64_t kMinStandingThreads = 200;
constexpr std::string_view kThreadType = "System.Threading.Thread";

/// Whether a pile has an item for each thread: its Thread object, a local or a thread static.
bool isPerThread(const Inquiry& inquiry, const Growth& growth) {
  const Pile pile(inquiry, growth);
  const RootKind root = inquiry.rootKindOf(pile.item());
  const bool isRoot = !isSome(pile.owner()) && inquiry.tree.shapes[pile.entry()].count > 1;
  return isRoot && (root == RootKind::Stack || root == RootKind::ThreadStatic ||
                    inquiry.typeNameOf(pile.item()) == kThreadType);
}

void reportThreads(Inquiry& inquiry, const std::string& job, const Readings& threads,
                   std::span<const ObjectId> held) {
  Finding finding{.rule = "piling-threads",
                  .holder = job.empty() ? "threads" : "threads in " + job,
                  .type = std::string(kThreadType),
                  .count = threads.last(),
                  .bytes = inquiry.heap.dominators().retainedBytes(held)};
  if (threads.isSeries()) threads.showGrowth(finding);
  if (!held.empty()) {
    finding.path = retentionPath(inquiry.heap, held.front());
    finding.example = inquiry.snapshot.addressOf(held.front());
  }
  finding.evidence = {fmt::format("{} are {}. Each has a native stack, and keeps its locals alive.",
                                  countedVictims(finding), job.empty() ? "running" : "in " + job)};
  finding.advice =
      "End a thread when its owner is done, or run the work as tasks that await instead of blocking.";
  inquiry.findings.push_back(std::move(finding));
}

/// The locals of the threads that have this job. One of the program's own types comes first.
std::vector<ObjectId> localsOfJob(const Inquiry& inquiry, const std::string& job) {
  const Snapshot& snapshot = inquiry.snapshot;
  BitSet<ThreadId> threads(snapshot.threads.size());
  const auto jobs = jobsOfThreads(snapshot);
  for (const ThreadId thread : jobs.ids()) {
    if (methodName(snapshot, jobs[thread]) == job) threads.insert(thread);
  }
  std::vector<ObjectId> locals;
  for (const Root& root : snapshot.roots) {
    if (root.kind == RootKind::Stack && isSome(root.thread) && isSome(root.object) &&
        threads.contains(root.thread))
      locals.push_back(root.object);
  }
  std::ranges::stable_partition(
      locals, [&](ObjectId local) { return inquiry.traits.isUserType(snapshot.objects.types[local]); });
  return locals;
}

bool areTooManyThreads(const Readings& threads, std::int64_t leastAdded) {
  return threads.isSeries() ? threads.rises(leastAdded) : threads.last() >= kMinStandingThreads;
}

void checkThreads(Inquiry& inquiry) {
  const std::size_t findingsBefore = inquiry.findings.size();
  const auto takeSymptoms = [&] {
    return inquiry.takePiles([&](const Growth& pile) { return isPerThread(inquiry, pile); });
  };
  const auto hasStacks = [](const Summary& summary) { return summary.provenance.has(Fact::Stacks); };
  if (std::ranges::all_of(inquiry.series.summaries, hasStacks)) {
    for (const Tally& job : inquiry.series.after().tallies.threadsByJob) {
      const Readings threads = inquiry.read(
          [&](const Summary& summary) { return countOf(summary.tallies.threadsByJob, job.name); });
      const bool isUnknown = job.name == methodName(inquiry.snapshot, kNone<MethodId>);
      if (!areTooManyThreads(threads, isFrameworkName(job.name) ? kMinAddedFrameworkThreads
                                                                : kMinAddedThreads * (isUnknown ? 2 : 1)))
        continue;
      reportThreads(inquiry, isUnknown ? "" : job.name, threads, localsOfJob(inquiry, job.name));
    }
  } else {
    const Readings threads =
        inquiry.read([](const Summary& summary) { return summary.typeNamed(kThreadType).count; });
    const bool holdUsers = std::ranges::any_of(inquiry.piles, [&](const Growth& pile) {
      return isPerThread(inquiry, pile) && Pile(inquiry, pile).hasUserVictims();
    });
    if (areTooManyThreads(threads, holdUsers ? kMinAddedThreads : kMinAddedFrameworkThreads))
      reportThreads(inquiry, "", threads, {});
  }
  if (inquiry.findings.size() == findingsBefore) return;
  Finding& finding = inquiry.findings.back();
  for (const Growth& symptom : takeSymptoms()) {
    finding.bytesGrowth += symptom.finding.bytesGrowth;
    if (!finding.path.empty() || !Pile(inquiry, symptom).hasUserVictims()) continue;
    finding.path = symptom.finding.path;
    finding.example = symptom.finding.example;
    finding.bytes = symptom.finding.bytes;
  }
}

}  // namespace

const HeapRule kThreadsRule{{"piling-threads"}, {}, checkThreads};

}  // namespace gcdump
