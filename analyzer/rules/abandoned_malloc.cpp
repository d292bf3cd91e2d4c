// Malloc that only a finalizer will free. The collector does not see it, so it is in no hurry.
#include <fmt/core.h>

#include "analyzer/graph/type_totals.hpp"
#include "analyzer/rules/finalizable.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"
#include "analyzer/text/type_names.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kLeakingAbandonedBytes = 16'000'000;
constexpr int kMaxWrappers = 4;

/// The dead objects that the owners are the insides of, as a handle is of a stream. Otherwise the owners.
std::vector<ObjectId> wrappersOf(const Inquiry& inquiry, std::vector<ObjectId> objects) {
  const Snapshot& snapshot = inquiry.snapshot;
  for (int step = 0; step < kMaxWrappers; ++step) {
    const TypeId inner = snapshot.objects.types[objects.front()];
    const BitSet<ObjectId> wanted(snapshot.objects.size(), objects);
    std::map<TypeId, std::vector<ObjectId>> referrers;
    // A wrapper comes from the same assembly. What merely uses it is the program's, or another library's.
    const auto mayWrap = [&](TypeId type) {
      return type != inner && snapshot.types[type].module == snapshot.types[inner].module &&
             !inquiry.traits.isContainer(type) && !isCompilerMade(snapshot.types[type].name);
    };
    if (inquiry.traits.isProgramType(inner)) break;
    for (const ObjectId source : instancesOf(inquiry.heap, mayWrap, Liveness::Dead)) {
      if (std::ranges::any_of(snapshot.objects.targetsOf(source),
                              [&](ObjectId target) { return wanted.contains(target); }))
        referrers[snapshot.objects.types[source]].push_back(source);
    }
    const auto most =
        std::ranges::max_element(referrers, {}, [](const auto& each) { return each.second.size(); });
    // One that the inner object refers back to may as well be a part of it.
    if (most == referrers.end() || most->second.size() * 2 <= objects.size() ||
        std::ranges::any_of(snapshot.objects.targetsOf(objects.front()),
                            [&](ObjectId target) { return snapshot.objects.types[target] == most->first; }))
      break;
    objects = std::move(most->second);
  }
  return objects;
}

bool isSameLine(const Finding& one, const Finding& other) {
  return !one.origins.empty() && !other.origins.empty() && one.origins.front().isPrograms &&
         one.origins.front().method == other.origins.front().method &&
         one.origins.front().line == other.origins.front().line;
}

/// Whether the program's line calls a method of the finding's own type.
bool isMadeByProgram(const Finding& finding) {
  if (finding.origins.empty()) return false;
  const Origin& origin = finding.origins.front();
  const auto own = std::ranges::find(origin.stack, origin.method);
  return own != origin.stack.begin() && own[-1].starts_with(finding.type + ".");
}

/// What one line leaves behind is one bug, named after the object that the line asked for.
void joinByLine(Inquiry& inquiry, std::vector<Finding> abandoned) {
  std::ranges::stable_sort(abandoned, std::greater{}, [](const Finding& each) {
    return std::pair(isMadeByProgram(each), each.nativeBytes);
  });
  const auto others = std::stable_partition(inquiry.findings.begin(), inquiry.findings.end(),
                                            [](const Finding& each) { return !each.isMalloc; });
  std::move(others, inquiry.findings.end(), std::back_inserter(abandoned));
  inquiry.findings.erase(others, inquiry.findings.end());
  for (Finding& finding : abandoned) {
    const auto head = std::ranges::find_if(
        inquiry.findings, [&](const Finding& each) { return each.isMalloc && isSameLine(each, finding); });
    if (head == inquiry.findings.end()) {
      // A library may list its wrappers weakly.
      if (finding.rule == "undisposed") {
        inquiry.takeSymptoms(finding, [&](const Suspect& suspect) {
          return suspect.finding.severity == Severity::Warning && isSameLine(suspect.finding, finding);
        });
      }
      inquiry.findings.push_back(std::move(finding));
      continue;
    }
    head->setMalloc(head->nativeBytes + finding.nativeBytes, head->nativeGrowth + finding.nativeGrowth);
    head->severity = std::min(head->severity, finding.severity);
    if (finding.rule == "undisposed")
      head->notes.push_back(fmt::format("{} of that is behind {}, from the same line.",
                                        formatBytes(finding.nativeBytes), countedVictims(finding)));
  }
}

void checkAbandonedMalloc(Inquiry& inquiry) {
  if (!inquiry.countsNativeBytes() ||
      std::ranges::count(inquiry.findings, "finalizer queue", &Finding::holder) != 0)
    return;
  const auto isLarge = [](const Tally& type) { return type.count >= kLeastAbandonedBytes; };
  if (std::ranges::none_of(inquiry.series.after().native.abandonedBytes, isLarge)) return;
  std::vector<Finding> findings;
  for (const auto& [name, owners] : NativeClaims::of(inquiry.heap).abandoned) {
    const HolderHistory bytes = inquiry.read(
        [&, type = name](const Summary& dump) { return countOf(dump.native.abandonedBytes, type); },
        Fact::Malloc);
    if (bytes.last().count < kLeastAbandonedBytes) continue;
    HolderHistory counts = inquiry.read(
        [&, type = name](const Summary& dump) { return countOf(dump.native.abandonedOwners, type); },
        Fact::Malloc);
    for (std::size_t dump = 0; dump < counts.readings.size(); ++dump)
      counts.readings[dump].bytes = bytes.readings[dump].count;

    const std::vector<ObjectId> objects(owners.objects.begin(), owners.objects.end());
    const std::vector<ObjectId> wrappers = wrappersOf(inquiry, objects);
    const std::string type = sourceTypeName(inquiry.snapshot.typeOf(wrappers.front()).name);
    Finding finding{
        .rule = "undisposed",
        .holder = "undisposed " + type,
        .type = type,
        .count = owners.size(),
        .example = inquiry.snapshot.addressOf(wrappers.back()),
        .says = "died without being disposed, and wait for a collection and their finalizer",
        .advice =
            "Dispose each {type} with `using`. The collector does not count their native memory, so it may "
            "not run in time."};
    finding.origins = mallocOriginsOf(inquiry.heap, [&](const MallocSample& sample) {
      return std::ranges::binary_search(objects, sample.owner);
    });
    if (finding.origins.empty()) finding.origins = originsOf(inquiry.heap, wrappers);
    // Between two collections any program's count rises. Only the bytes make it a fault.
    if (recentOf(bytes) >= kLeastAbandonedBytes) judgeFigure(counts, UINT32_MAX, finding);
    if (bytes.last().count >= kLeakingAbandonedBytes) finding.severity = Severity::Leak;
    finding.setMalloc(bytes.last().count, changeBetween(bytes.first().count, bytes.last().count));
    findings.push_back(std::move(finding));
  }
  joinByLine(inquiry, std::move(findings));
}

}  // namespace

const Rule kAbandonedMallocRule{{"undisposed"}, {}, checkAbandonedMalloc};

}  // namespace gcdump
