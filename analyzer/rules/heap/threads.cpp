// Threads that start and never end.
#include <fmt/core.h>

#include "analyzer/graph/retention.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

constexpr std::int64_t kMinAddedThreads = 10;
/// The thread pool grows and shrinks by itself.
constexpr std::int64_t kMinAddedFrameworkThreads = 100;
constexpr std::uint64_t kMinStandingThreads = 200;
constexpr std::string_view kThreadType = "System.Threading.Thread";

/// Whether a pile has an item for each thread: its Thread object, a local or a thread static.
bool isPerThread(const Inquiry& inquiry, const Growth& growth, const Readings& threads) {
  constexpr std::int64_t kMaxItemsPerThread = 8;
  const Pile pile(inquiry, growth);
  const std::int64_t added = growth.finding.countGrowth;
  if (isSome(pile.owner()) ||
      (pile.hasGrown() && (added <= 0 || added > threads.added() * kMaxItemsPerThread)))
    return false;
  const Shape& entry = inquiry.tree.shapes[pile.entry()];
  if (!isSome(entry.root)) return false;
  const Root& root = inquiry.snapshot.roots[entry.root];
  const bool isLocal = (root.kind == RootKind::Stack || isSome(root.thread)) && entry.count > 1;
  return (isLocal && pile.hasGrown()) ||
         (pile.item() == pile.entry() && inquiry.typeNameOf(pile.item()) == kThreadType);
}

void reportThreads(Inquiry& inquiry, const std::string& job, const Readings& threads,
                   std::span<const Root> locals) {
  std::vector<ObjectId> held;
  for (const Root& local : locals) held.push_back(local.object);
  Finding finding{.rule = "piling-threads",
                  .holder = job.empty() ? "threads" : "threads in " + job,
                  .type = std::string(kThreadType),
                  .count = threads.last(),
                  .bytes = retentionOf(inquiry.heap, held).retainedBytes};
  if (threads.isSeries()) threads.showGrowth(finding);
  if (!held.empty()) {
    finding.example = inquiry.snapshot.addressOf(held.front());
    finding.path = {{"local in " + methodName(inquiry.snapshot, locals.front().method),
                     sourceTypeName(inquiry.snapshot.typeOf(held.front()).name), finding.example}};
  }
  finding.evidence = {fmt::format("{} are {}. Each has a native stack, and keeps its locals alive.",
                                  countedVictims(finding), job.empty() ? "running" : "in " + job)};
  finding.advice =
      "End a thread when its owner is done, or run the work as tasks that await instead of blocking.";
  inquiry.findings.push_back(std::move(finding));
}

/// The locals of the threads that have this job. One of the program's own types comes first.
std::vector<Root> localsOfJob(const Inquiry& inquiry, const std::string& job) {
  const Snapshot& snapshot = inquiry.snapshot;
  BitSet<ThreadId> threads(snapshot.threads.size());
  const auto jobs = jobsOfThreads(snapshot);
  for (const ThreadId thread : jobs.ids()) {
    if (methodName(snapshot, jobs[thread]) == job) threads.insert(thread);
  }
  std::vector<Root> locals;
  for (const Root& root : snapshot.roots) {
    if (root.kind == RootKind::Stack && isSome(root.thread) && isSome(root.object) &&
        threads.contains(root.thread))
      locals.push_back(root);
  }
  std::stable_partition(locals.begin(), locals.end(), [&](const Root& local) {
    return inquiry.traits.isUserType(snapshot.objects.types[local.object]);
  });
  return locals;
}

bool areTooManyThreads(const Readings& threads, std::int64_t leastAdded) {
  return threads.isSeries() ? threads.rises(leastAdded) : threads.last() >= kMinStandingThreads;
}

void reportJobs(Inquiry& inquiry) {
  for (const Tally& job : inquiry.series.after().tallies.threadsByJob) {
    // Such a thread refers to its watcher weakly, and ends soon after that has died.
    if (job.name.starts_with("System.IO.FileSystemWatcher")) continue;
    const Readings threads =
        inquiry.read([&](const Summary& summary) { return countOf(summary.tallies.threadsByJob, job.name); });
    const bool isUnknown = job.name == methodName(inquiry.snapshot, kNone<MethodId>);
    const std::int64_t least =
        isUnknown || isFrameworkName(job.name) ? kMinAddedFrameworkThreads : kMinAddedThreads;
    if (areTooManyThreads(threads, least))
      reportThreads(inquiry, isUnknown ? "" : job.name, threads, localsOfJob(inquiry, job.name));
  }
}

void checkThreads(Inquiry& inquiry) {
  const Readings threads =
      inquiry.read([](const Summary& summary) { return summary.typeNamed(kThreadType).count; });
  // Whether or not the threads are a fault, what each brings along is none of its own.
  const std::vector<Growth> symptoms =
      inquiry.takePiles([&](const Growth& pile) { return isPerThread(inquiry, pile, threads); });
  const auto users = std::ranges::find_if(
      symptoms, [&](const Growth& pile) { return Pile(inquiry, pile).hasUserVictims(); });

  const std::size_t findingsBefore = inquiry.findings.size();
  const auto hasStacks = [](const Summary& summary) { return summary.provenance.has(Fact::Stacks); };
  if (std::ranges::all_of(inquiry.series.summaries, hasStacks)) {
    reportJobs(inquiry);
  } else if (users != symptoms.end() && areTooManyThreads(threads, kMinAddedThreads)) {
    reportThreads(inquiry, "", threads, {});
  }
  if (inquiry.findings.size() == findingsBefore) return;
  Finding& finding = inquiry.findings.back();
  for (const Growth& symptom : symptoms) finding.bytesGrowth += symptom.finding.bytesGrowth;
  if (finding.path.empty() && users != symptoms.end()) {
    finding.path = users->finding.path;
    finding.example = users->finding.example;
    finding.bytes = users->finding.bytes;
  }
}

}  // namespace

const HeapRule kThreadsRule{{"piling-threads"}, {}, checkThreads};

}  // namespace gcdump
