// Regions of small objects that stay open, and mostly empty, because something in them is pinned.
#include <fmt/core.h>

#include <set>

#include "analyzer/graph/type_totals.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinBytesHeldOpen = 16'000'000;

void checkPins(Inquiry& inquiry) {
  const Snapshot& snapshot = inquiry.snapshot;
  std::vector<ObjectId> pinned;
  std::set<const Region*> regions;
  std::uint64_t free = 0;
  for (const Root& root : snapshot.roots) {
    const bool pins =
        root.isPinned || root.kind == RootKind::PinnedHandle || root.kind == RootKind::AsyncPinnedHandle;
    const Region* region =
        pins && isSome(root.object) ? snapshot.regionAt(snapshot.addressOf(root.object)) : nullptr;
    if (region == nullptr || region->generation > Generation::Gen2) continue;
    const Totals& used = inquiry.heap.totals().byRegion[region - snapshot.gc.regions.data()];
    const std::uint64_t size = region->end - region->start;
    const std::uint64_t gaps = size - std::min(size, used.liveBytes + used.deadBytes);
    if (gaps * 2 < size) continue;
    pinned.push_back(root.object);
    if (regions.insert(region).second) free += gaps;
  }
  const auto groups = inquiry.groupByShape(pinned);
  if (free < kMinBytesHeldOpen || groups.empty()) return;

  const auto& [shape, objects] =
      *std::ranges::max_element(groups, {}, [](const auto& group) { return group.second.size(); });
  if (inquiry.isBlamed(shape)) return;
  Finding finding = inquiry.describe("pinned-regions", shape, objects);
  finding.notes = {
      fmt::format("{} are pinned. The collector cannot move them, so {} stay open with {} of free space.",
                  countedVictims(finding), formatQuantity(regions.size(), "region"), formatBytes(free))};
  finding.advice =
      "Allocate buffers that stay pinned with GC.AllocateArray<T>(length, pinned: true), or once at the "
      "start.";
  inquiry.blame(std::span(&shape, 1));
  inquiry.findings.push_back(std::move(finding));
}

}  // namespace

const Rule kPinnedRegionsRule{{"pinned-regions"}, {Fact::Generations, Fact::Handles}, checkPins};

}  // namespace gcdump
