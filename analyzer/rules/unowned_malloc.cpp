// Malloc that no object points at: its pointer was lost, or only a native library has it.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// The judge counts members, and malloc has one for each of so many bytes.
constexpr std::uint64_t kBytesPerMember = 10'000;
constexpr std::uint64_t kLeastLostBytes = 1'000'000;
/// Libraries and the runtime fill caches of their own, and so does what seems lost without a sample to tell.
constexpr std::uint64_t kLeastKeptBytes = 16'000'000;
constexpr std::size_t kFewestMallocSamples = 4;

/// Tells the judge's figures in blocks, of which there are `count`.
Finding mallocFinding(const HolderHistory& history, const Verdict& verdict, std::uint64_t count,
                      bool isLost) {
  Finding finding{
      .rule = "native-memory",
      .severity = verdict.isLeak() ? Severity::Leak : Severity::Warning,
      .type = kRawMemory,
      .count = count,
      .says = isLost ? "were never freed, and nothing points at them"
                     : "are kept by a native library, and no object points at them",
      .advice = isLost ? "Free each with the call that matches its allocation, such as Marshal.FreeHGlobal, "
                         "in a finally block or a SafeHandle."
                       : "Close or release what this call makes, or give the library's cache a limit."};
  finding.setMalloc(history.last().bytes, changeBetween(history.first().bytes, history.last().bytes));
  finding.setVerdict(verdict, history);
  Grounds& grounds = *finding.grounds;
  for (std::uint64_t* members :
       {&grounds.verdict.added, &grounds.members, &grounds.earlier, &grounds.stillThere})
    *members = *members * count / std::max<std::uint64_t>(history.last().count, 1);
  for (const Reading& reading : history.readings) {
    if (history.isSeries()) finding.nativeHistory.push_back(reading.bytes);
  }
  return finding;
}

HolderHistory historyOfBytes(const Inquiry& inquiry,
                             const std::function<std::uint64_t(const Summary&)>& bytes, Fact needs) {
  HolderHistory history = inquiry.read(bytes, needs);
  for (Reading& reading : history.readings) {
    reading.bytes = reading.count;
    reading.count /= kBytesPerMember;
  }
  return history;
}

/// Native code asks the collector for nothing, so time has to stand for work.
void addAges(const Snapshot& snapshot, std::span<const MallocSample* const> samples, HolderHistory& history) {
  history.knowsWork = false;
  history.knowsSurvival = true;
  for (Reading& reading : history.readings) reading.at.work = reading.at.timeMs;
  for (const Moment& moment : snapshot.history.snapshots)
    history.cohorts.push_back({{moment.timeMs, moment.timeMs}});
  for (const MallocSample* sample : samples) {
    history.births.push_back({sample->timeMs, sample->timeMs, sample->weight});
    const auto cohort = std::ranges::lower_bound(history.cohorts, sample->timeMs, {},
                                                 [](const Cohort& each) { return each.until.timeMs; });
    if (cohort != history.cohorts.end())
      cohort->count += static_cast<double>(sample->weight) / kBytesPerMember;
  }
  for (Reading& reading : history.readings) {
    std::uint64_t stayed = 0;
    for (const Birth& birth : history.births) stayed += birth.timeMs <= reading.at.timeMs ? birth.weight : 0;
    reading.stillThere = std::min(reading.count, stayed / kBytesPerMember);
  }
}

/// What is lost with an object is also allocated by its other methods. So a far smaller finding from the same
/// file is only a further line of the larger one.
void addOrJoin(Inquiry& inquiry, std::vector<Finding> findings) {
  std::ranges::stable_sort(findings, std::greater{}, &Finding::nativeBytes);
  for (Finding& finding : findings) {
    const std::string& file = finding.origins.front().file;
    const auto head = std::ranges::find_if(inquiry.findings, [&](const Finding& each) {
      return each.rule == finding.rule && !file.empty() && each.origins.front().file == file &&
             each.severity <= finding.severity && each.nativeBytes >= 10 * finding.nativeBytes;
    });
    if (head == inquiry.findings.end()) {
      inquiry.findings.push_back(std::move(finding));
    } else {
      head->setMalloc(head->nativeBytes + finding.nativeBytes, head->nativeGrowth + finding.nativeGrowth);
      head->origins.push_back(finding.origins.front());
    }
  }
}

/// The runtime's own records of assemblies are part of the finding that they pile up, whose cost has them.
bool isCostOfAssemblies(const Inquiry& inquiry, const Origin& origin) {
  const auto isOfLoader = [](const std::string& frame) {
    return frame.starts_with("System.Reflection.") || frame.starts_with("System.Runtime.Loader.");
  };
  return std::ranges::any_of(origin.stack, isOfLoader) &&
         std::ranges::any_of(inquiry.findings, [](const Finding& each) {
           return each.rule == "dynamic-assemblies" || each.rule == "load-context";
         });
}

void judgeSamples(Inquiry& inquiry) {
  std::vector<Finding> findings;
  for (const auto& [place, samples] : NativeClaims::of(inquiry.heap).unowned) {
    // Stale words in a library's data make some of what is lost seem kept.
    const auto kept = std::ranges::count(samples, Reach::Library, &MallocSample::reach);
    const bool isLost = kept * 10 <= std::ssize(samples) * 9;
    const std::uint64_t least = isLost ? kLeastLostBytes : kLeastKeptBytes;
    HolderHistory history = historyOfBytes(
        inquiry, [&, key = place](const Summary& dump) { return countOf(dump.native.unownedBytes, key); },
        Fact::MallocSamples);
    if (history.last().bytes < least || samples.size() < kFewestMallocSamples) continue;
    addAges(inquiry.snapshot, samples, history);
    // What nothing points at cannot be in flight.
    if (isLost) history.siteSurvival = 1;
    history.expected = {
        .floor = least / kBytesPerMember, .floorBytes = least, .swing = least / kBytesPerMember};
    const Verdict verdict = judge(history);
    const bool isWorthWarning = history.isSeries() ? verdict.isSuspect() && !verdict.isBelowFloor
                                                   : isLost && history.last().bytes >= 4 * least;
    if (!verdict.isLeak() && !isWorthWarning) continue;
    std::uint64_t blocks = 0;
    for (const MallocSample* sample : samples)
      blocks += sample->weight / std::max<std::uint64_t>(sample->size, 1);
    Finding finding = mallocFinding(history, verdict, blocks, kept * 2 < std::ssize(samples));
    finding.origins = mallocOriginsOf(inquiry.heap, [&, &all = samples](const MallocSample& sample) {
      return std::ranges::binary_search(all, &sample);
    });
    finding.holder = "malloc in " + finding.origins.front().method;
    if (!isCostOfAssemblies(inquiry, finding.origins.front())) findings.push_back(std::move(finding));
  }
  addOrJoin(inquiry, std::move(findings));
}

/// Without samples, chunks of one size are the best sign of one place in the code.
void judgeSizes(Inquiry& inquiry) {
  for (const auto& [size, count] : inquiry.snapshot.native.lost) {
    const auto bytesOfSize = [wanted = size](const Summary& dump) {
      const auto found = std::ranges::find(dump.native.lost, wanted, &LostChunks::size);
      return found == dump.native.lost.end() ? 0 : found->size * found->count;
    };
    HolderHistory history = historyOfBytes(inquiry, bytesOfSize, Fact::Malloc);
    if (count < kFewestMallocSamples) continue;
    const std::uint64_t least =
        inquiry.snapshot.native.malloc.lacksLibraryData ? kLeastKeptBytes : 4 * kLeastLostBytes;
    history.expected = {.floor = kLeastLostBytes / kBytesPerMember, .swing = least / kBytesPerMember};
    const Verdict verdict = judge(history);
    if (!verdict.isLeak() && recentOf(history) * kBytesPerMember < least) continue;
    Finding finding = mallocFinding(history, verdict, count, true);
    finding.holder = fmt::format("malloc of {} bytes", formatCount(size));
    finding.notes = {"A dump of a process under `gcdump run` would name the line."};
    inquiry.findings.push_back(std::move(finding));
  }
}

void checkUnownedMalloc(Inquiry& inquiry) {
  if (!inquiry.countsNativeBytes()) return;
  const auto isLarge = [](const Tally& place) { return place.count >= kLeastLostBytes; };
  if (!inquiry.snapshot.provenance.has(Fact::MallocSamples)) {
    judgeSizes(inquiry);
  } else if (std::ranges::any_of(inquiry.series.after().native.unownedBytes, isLarge)) {
    judgeSamples(inquiry);
  }
}

}  // namespace

const Rule kUnownedMallocRule{{"native-memory"}, {}, checkUnownedMalloc};

}  // namespace gcdump
