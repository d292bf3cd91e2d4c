// Threads that start and never end.
#include <fmt/core.h>

#include <set>

#include "analyzer/graph/retention.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kSwingOfThreads = 10;
/// The thread pool grows and shrinks by itself.
constexpr std::uint64_t kSwingOfRuntimesThreads = 100;
constexpr std::uint64_t kMinStandingThreads = 200;
constexpr std::string_view kThreadType = "System.Threading.Thread";

/// Whether a holder has a member for each thread: its Thread object, a local or a thread static.
bool isPerThread(const Inquiry& inquiry, const Suspect& suspect, const HolderHistory& threads) {
  constexpr std::uint64_t kMaxMembersPerThread = 8;
  const Shape& entry = inquiry.tree.shapes[inquiry.tree.entryOf(suspect.member())];
  if (!isSome(entry.root)) return false;
  const Root& root = inquiry.snapshot.roots[entry.root];
  const bool isLocal = (root.kind == RootKind::Stack || isSome(root.thread)) && entry.count > 1;
  return inquiry.snapshot.types[entry.type].name == kThreadType ||
         (isLocal && suspect.verdict.added <= recentOf(threads) * kMaxMembersPerThread);
}

/// Nothing unless they accumulate or, in one dump, are very many.
std::optional<Finding> judgeThreads(const std::string& job, const HolderHistory& threads,
                                    std::uint64_t swing) {
  Finding finding{
      .rule = "piling-threads",
      .holder = job.empty() ? "threads" : "threads in " + job,
      .type = std::string(kThreadType),
      .count = threads.last().count,
      .says = (job.empty() ? "are running" : "are in " + job) +
              ". Each has a native stack, and keeps its locals alive",
      .advice =
          "End a thread when its owner is done, or run the work as tasks that await instead of blocking."};
  const bool areTooMany =
      judgeFigure(threads, swing, finding) || (!threads.isSeries() && finding.count >= kMinStandingThreads);
  return areTooMany ? std::optional(finding) : std::nullopt;
}

/// The locals of the threads that have this job. One of the program's own types comes first.
std::vector<Root> localsOfJob(const Inquiry& inquiry, const std::string& job) {
  const Snapshot& snapshot = inquiry.snapshot;
  BitSet<ThreadId> threads(snapshot.threads.size());
  const auto jobs = jobsOfThreads(inquiry.heap);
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
    return inquiry.traits.isProgramType(snapshot.objects.types[local.object]);
  });
  return locals;
}

/// The leak whose members the threads work for, as a client's threads do, or null. Most threads then have a
/// local that is booked to it.
Suspect* ownerOfThreads(Inquiry& inquiry, const std::vector<Root>& locals, const HolderHistory& threads) {
  for (Suspect& suspect : inquiry.suspects) {
    if (suspect.finding.severity != Severity::Leak || isPerThread(inquiry, suspect, threads) ||
        inquiry.rootKindOf(suspect.member()) == RootKind::Stack)
      continue;
    std::set<ThreadId> served;
    std::set<ObjectId> objects;
    for (const Root& local : locals) {
      if (std::ranges::count(suspect.finding.accounts,
                             inquiry.ledger.accountOf(inquiry.tree.shapeOf[local.object])) == 0)
        continue;
      served.insert(local.thread);
      objects.insert(local.object);
    }
    if (std::min(served.size(), objects.size()) * 2 > threads.last().count) return &suspect;
  }
  return nullptr;
}

/// Whether the holder is a local that several of those threads have.
bool isLocalOf(const Inquiry& inquiry, const Suspect& suspect, const std::vector<Root>& locals) {
  std::set<ThreadId> threads;
  for (const Root& local : locals) {
    if (inquiry.tree.shapes[inquiry.tree.shapeOf[local.object]].holder == suspect.holder)
      threads.insert(local.thread);
  }
  return inquiry.tree.holders[suspect.holder].kind == HolderKind::Local && threads.size() >= kSwingOfThreads;
}

std::vector<Finding> judgeJobs(Inquiry& inquiry) {
  std::vector<Finding> findings;
  for (const Tally& job : inquiry.series.after().tallies.threadsByJob) {
    // Such a thread refers to its watcher weakly, and ends soon after that has died.
    if (job.name.starts_with("System.IO.FileSystemWatcher")) continue;
    HolderHistory threads =
        inquiry.read([&](const Summary& summary) { return countOf(summary.tallies.threadsByJob, job.name); });
    // The ages are those of all threads.
    if (job.count * 4 >= inquiry.snapshot.threads.size() * 3)
      threads.cohorts = inquiry.cohortsOfNewest(kThreadType, job.count);
    const bool isUnknown = job.name == methodName(inquiry.snapshot, kNone<MethodId>);
    std::optional<Finding> finding = judgeThreads(
        isUnknown ? "" : job.name, threads,
        isUnknown || job.name.starts_with("System.") ? kSwingOfRuntimesThreads : kSwingOfThreads);
    if (!finding) continue;
    const std::vector<Root> locals = localsOfJob(inquiry, job.name);
    if (Suspect* owner = ownerOfThreads(inquiry, locals, threads)) {
      owner->finding.notes.push_back(
          fmt::format("With them came {} {}, each with a native stack.", finding->count, finding->holder));
      continue;
    }
    std::vector<ObjectId> held(locals.size());
    std::ranges::transform(locals, held.begin(), &Root::object);
    finding->bytes = retentionOf(inquiry.heap, held).retainedBytes;
    if (!held.empty()) {
      finding->example = inquiry.snapshot.addressOf(held.front());
      finding->path = {{"local in " + methodName(inquiry.snapshot, locals.front().method),
                        sourceTypeName(inquiry.snapshot.typeOf(held.front()).name), finding->example}};
    }
    inquiry.takeSymptoms(*finding,
                         [&](const Suspect& suspect) { return isLocalOf(inquiry, suspect, locals); });
    findings.push_back(std::move(*finding));
  }
  return findings;
}

void checkThreads(Inquiry& inquiry) {
  const HolderHistory threads =
      inquiry.read([](const Summary& summary) { return summary.typeNamed(kThreadType).count; });
  const auto hasStacks = [](const Summary& summary) { return summary.provenance.has(Fact::Stacks); };
  std::vector<Finding> findings;
  if (std::ranges::all_of(inquiry.series.summaries, hasStacks)) {
    findings = judgeJobs(inquiry);
  } else if (const std::optional<Finding> all = judgeThreads("", threads, 2 * kSwingOfThreads)) {
    findings = {*all};
  }
  if (!findings.empty()) {
    Finding& most = *std::ranges::max_element(findings, {}, &Finding::countGrowth);
    inquiry.addCost(most, {Area::Stacks});
    most.origins = callersOf(inquiry.heap, {kThreadType});
  }
  // Whether or not the threads are a fault, what each brings along is none of its own.
  Finding none;
  inquiry.takeSymptoms(findings.empty() ? none : findings.back(),
                       [&](const Suspect& suspect) { return isPerThread(inquiry, suspect, threads); });
  std::ranges::move(findings, std::back_inserter(inquiry.findings));
}

}  // namespace

const Rule kThreadsRule{{"piling-threads"}, {}, checkThreads};

}  // namespace gcdump
