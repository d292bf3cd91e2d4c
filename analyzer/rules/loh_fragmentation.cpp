// Free space on the large object heap that its survivors keep from being returned.
#include <fmt/core.h>

#include "analyzer/graph/type_totals.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinFreeBytes = 16'000'000;

void checkFragmentation(Inquiry& inquiry) {
  const Snapshot& snapshot = inquiry.snapshot;
  std::uint64_t size = 0;
  std::uint64_t free = 0;
  std::vector<ObjectId> survivors;
  for (std::size_t index = 0; index < snapshot.gc.regions.size(); ++index) {
    const Region& region = snapshot.gc.regions[index];
    const Totals& used = inquiry.heap.totals().byRegion[index];
    if (region.generation != Generation::Large) continue;
    size += region.end - region.start;
    // A region without survivors goes back whole.
    if (used.liveCount == 0) continue;
    free += region.end - region.start - std::min(region.end - region.start, used.liveBytes + used.deadBytes);
    for (const ObjectId object : snapshot.objectsIn(region.start, region.end)) {
      if (inquiry.heap.paths().isLive(object)) survivors.push_back(object);
    }
  }
  if (free < kMinFreeBytes || free * 2 < size || survivors.size() < 2) return;

  const auto groups = inquiry.groupByShape(survivors);
  const auto& [shape, objects] =
      *std::ranges::max_element(groups, {}, [](const auto& group) { return group.second.size(); });
  Finding finding = inquiry.describe("loh-fragmentation", shape, objects);
  finding.notes = {
      fmt::format("{} of the large object heap's {} are gaps between {}, which are not moved.",
                  formatBytes(free), formatBytes(size), formatQuantity(survivors.size(), "live object")),
      fmt::format("{} of those are held here.", countedVictims(finding))};
  finding.advice =
      "Pool the short-lived buffers, or keep the lasting ones small. DOTNET_GCConserveMemory makes the "
      "collector compact this heap.";
  inquiry.blame(std::span(&shape, 1));
  inquiry.findings.push_back(std::move(finding));
}

}  // namespace

const Rule kLohFragmentationRule{
    {"loh-fragmentation"}, {Fact::Generations, Fact::Lengths}, checkFragmentation};

}  // namespace gcdump
