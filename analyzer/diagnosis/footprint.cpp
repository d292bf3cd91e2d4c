#include "analyzer/diagnosis/footprint.hpp"

#include <fmt/core.h>

#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// The JIT and a first few threads add some megabytes to any young process.
constexpr std::int64_t kMinFootprintGrowth = 16'000'000;
constexpr std::int64_t kMinFootprintShare = 20;
constexpr std::int64_t kMaxLiveShare = 4;

/// The growth of each layer of a process's memory, from the inside out. A layer that a source lacks is 0.
struct Layers {
  std::int64_t live = 0;
  std::int64_t garbage = 0;
  std::int64_t freeSpace = 0;  ///< Between objects.
  std::int64_t reserve = 0;    ///< Committed by the collector, and not in use.
  std::int64_t native = 0;

  std::string_view measure;  ///< The outermost layer that is known.
  std::uint64_t before = 0;
  std::uint64_t after = 0;
};

Layers layersBetween(const Summary& before, const Summary& after) {
  Layers layers{.live = changeBetween(before.totals.liveBytes, after.totals.liveBytes),
                .garbage = changeBetween(before.totals.deadBytes, after.totals.deadBytes)};
  std::int64_t inner = layers.live + layers.garbage;
  const auto add = [&](std::int64_t& layer, std::string_view measure, std::uint64_t first,
                       std::uint64_t last) {
    if (first == 0 || last == 0) return;
    layer = changeBetween(first, last) - inner;
    inner += layer;
    layers.measure = measure;
    layers.before = first;
    layers.after = last;
  };
  add(layers.freeSpace, "The heap", before.gauges.regionBytes, after.gauges.regionBytes);
  add(layers.reserve, "Committed memory", before.process.committedBytes, after.process.committedBytes);
  add(layers.native, "Resident memory", before.process.residentBytes, after.process.residentBytes);
  return layers;
}

Footprint blameLayer(const Layers& layers, const ProcessInfo& process) {
  const std::int64_t largest = std::max({layers.garbage, layers.freeSpace, layers.reserve, layers.native});
  const std::string amount = formatBytes(largest);
  if (largest == layers.native && process.committedBytes == 0) {
    return {"unknown",
            "This source does not show whether the collector or native code has it. Dumps from `gcdump "
            "collect` do."};
  }
  if (largest == layers.native) {
    return {"native-memory",
            fmt::format(
                "{} of it is outside the collector's heap: native allocations, thread stacks, code or mapped "
                "files. Look for native resources that are not disposed, or trace malloc with heaptrack.",
                amount)};
  }
  if (process.isServerGc && !process.hasDatas && process.containerLimit != 0) {
    return {
        "server-gc",
        fmt::format("Server GC without DATAS lets its {} fill towards the container's limit of {} before it "
                    "collects. Set DOTNET_GCDynamicAdaptationMode=1, or use workstation GC.",
                    formatQuantity(process.heapCount, "heap"), formatBytes(process.containerLimit))};
  }
  if (largest == layers.garbage) {
    return {"garbage",
            fmt::format("{} of it is garbage that is not collected yet. The collector takes it back when a "
                        "budget runs out or memory gets short.",
                        amount)};
  }
  if (largest == layers.freeSpace) {
    return {"fragmentation",
            fmt::format("{} of it is free space between objects. `gcdump heap` shows where; pinned and "
                        "large objects keep such gaps open.",
                        amount)};
  }
  return {"collector-reserve",
          fmt::format("{} of it is empty memory that the collector keeps for coming allocations. "
                      "DOTNET_GCConserveMemory or DOTNET_GCgen0size makes it keep less.",
                      amount)};
}

}  // namespace

Footprint judgeFootprint(const Summary& before, const Summary& after) {
  const Layers layers = layersBetween(before, after);
  const std::int64_t growth = changeBetween(layers.before, layers.after);
  const bool hasGrown = growth >= kMinFootprintGrowth &&
                        growth >= static_cast<std::int64_t>(layers.before) / kMinFootprintShare;
  if (!hasGrown || layers.live > growth / kMaxLiveShare) return {};
  Footprint footprint = blameLayer(layers, after.process);
  footprint.text = fmt::format("{} grew from {} to {}, while live objects changed by {}. {}", layers.measure,
                               formatBytes(layers.before), formatBytes(layers.after),
                               formatBytesChange(layers.live), footprint.text);
  return footprint;
}

}  // namespace gcdump
