// Large buffers that are allocated and dropped again and again.
#include <fmt/core.h>

#include "analyzer/rules/large_objects.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

/// A collection that doubles its array drops fewer than this on its way to any size.
constexpr std::uint64_t kMinDropped = 20;
constexpr std::size_t kMinDroppedOfOneSize = 4;

/// The large allocations of one type by one method.
struct Churn {
  std::vector<std::pair<SiteId, std::uint64_t>> sites;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::uint64_t smallest = UINT64_MAX;
  std::uint64_t largest = 0;
  std::uint64_t alive = 0;
  ObjectId example = kNone<ObjectId>;
};

/// Not by a pool, and not by the framework for itself. A site without frames may be anyone's.
bool isProgramsAllocation(const Inquiry& inquiry, const AllocationSite& site) {
  const Snapshot& snapshot = inquiry.snapshot;
  for (const FrameId frame : site.frames) {
    const MethodId method = snapshot.history.frames[frame].method;
    if (isSome(method) && snapshot.methods[method].typeName.find("ArrayPool<") != std::string::npos)
      return false;
    if (inquiry.traits.isProgramMethod(method)) return true;
  }
  return site.frames.empty();
}

std::map<std::string, Churn> churnByKey(const Inquiry& inquiry) {
  const History& history = inquiry.snapshot.history;
  std::map<std::string, Churn> churns;
  std::map<SiteId, Churn*> churnOfSite;
  for (const SiteId id : history.sites.ids()) {
    const AllocationSite& site = history.sites[id];
    if (!site.isLarge || !isSome(site.type) || !isProgramsAllocation(inquiry, site)) continue;
    Churn& churn = *(churnOfSite[id] = &churns[allocationKey(inquiry.heap, id)]);
    churn.sites.emplace_back(id, site.count);
    churn.count += site.count;
    churn.bytes += site.bytes;
    churn.smallest = std::min(churn.smallest, site.smallestSize);
    churn.largest = std::max(churn.largest, site.largestSize);
  }
  for (const ObjectId object : bigObjectsOf(inquiry.heap)) {
    const SiteId* site = history.objectSites.find(object);
    if (site == nullptr || !churnOfSite.contains(*site)) continue;
    churnOfSite[*site]->example = object;
    churnOfSite[*site]->alive += inquiry.heap.paths().isLive(object) ? 1 : 0;
  }
  return churns;
}

void reportRecordedChurn(Inquiry& inquiry) {
  const Snapshot& snapshot = inquiry.snapshot;
  for (const auto& entry : churnByKey(inquiry)) {
    const Churn& churn = entry.second;
    const HolderHistory allocated = inquiry.read(
        [&](const Summary& summary) { return countOf(summary.tallies.largeAllocations, entry.first); },
        Fact::Allocations);
    const std::uint64_t least = churn.smallest == churn.largest ? kMinDroppedOfOneSize : kMinDropped;
    if (churn.count < churn.alive + least || recentOf(allocated) < least) continue;
    Finding finding{
        .rule = "loh-buffer",
        .type = sourceTypeName(snapshot.types[snapshot.history.sites[churn.sites[0].first].type].name),
        .count = recentOf(allocated),
        .origins = originsOf(inquiry.heap, churn.sites)};
    finding.holder = finding.origins.empty() ? "large object heap" : finding.origins.front().method;
    if (isSome(churn.example)) finding.example = snapshot.addressOf(churn.example);
    finding.notes = {fmt::format("{} of {} were allocated {}, about {} in all, and {} of them {} alive. {}",
                                 countedVictims(finding), sizeRange(churn.smallest, churn.largest),
                                 allocated.isSeries() ? "between the dumps" : "since the recording began",
                                 formatBytes(churn.bytes / churn.count * finding.count),
                                 formatCount(churn.alive), churn.alive == 1 ? "is" : "are",
                                 thresholdSentence(snapshot))};
    finding.advice = kLargeBufferAdvice;
    inquiry.findings.push_back(std::move(finding));
  }
}

/// Without a recorder, only the buffers dropped since the last full collection are there to see.
void reportDeadBuffers(Inquiry& inquiry) {
  const Snapshot& snapshot = inquiry.snapshot;
  std::map<TypeId, std::vector<ObjectId>> deadByType;
  for (const ObjectId object : bigObjectsOf(inquiry.heap)) {
    const bool isRecorded = snapshot.provenance.has(Fact::Allocations) && isLarge(snapshot, object);
    if (!isRecorded && !inquiry.heap.paths().isLive(object))
      deadByType[snapshot.objects.types[object]].push_back(object);
  }
  for (const auto& [type, dead] : deadByType) {
    std::map<std::uint64_t, std::uint64_t> sizes;
    for (const ObjectId object : dead) ++sizes[snapshot.sizeOf(object)];
    if (dead.size() < kMinDropped && sizes[commonest(sizes)] < kMinDroppedOfOneSize) continue;
    Finding finding{.rule = "loh-buffer",
                    .holder = "garbage",
                    .type = sourceTypeName(snapshot.types[type].name),
                    .count = dead.size(),
                    .example = snapshot.addressOf(dead.back()),
                    .origins = originsOf(inquiry.heap, dead)};
    if (!finding.origins.empty()) finding.holder = finding.origins.front().method;
    explainBigObjects(snapshot, dead, "dead", finding);
    inquiry.findings.push_back(std::move(finding));
  }
}

void checkChurn(Inquiry& inquiry) {
  reportRecordedChurn(inquiry);
  reportDeadBuffers(inquiry);
}

}  // namespace

const Rule kLohChurnRule{{"loh-buffer"}, {}, checkChurn};

}  // namespace gcdump
