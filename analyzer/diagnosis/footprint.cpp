#include "analyzer/diagnosis/footprint.hpp"

#include <fmt/core.h>

#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// The JIT and a first few threads add some megabytes to any young process.
constexpr std::int64_t kMinFootprintGrowth = 16'000'000;
constexpr std::int64_t kMinFootprintShare = 20;
constexpr std::int64_t kMaxLiveShare = 4;

bool isCode(MemoryPart part) {
  return part == MemoryPart::Code || part == MemoryPart::LoaderHeaps || part == MemoryPart::Files;
}

/// The text goes on from "50 MB of it is".
Footprint explainCollectors(MemoryPart part, const ProcessInfo& process) {
  if (process.isServerGc && !process.hasDatas && process.containerLimit != 0) {
    return {"server-gc",
            fmt::format("the collector's. Server GC without DATAS lets its {} fill towards the container's "
                        "limit of {} before it "
                        "collects. Set DOTNET_GCDynamicAdaptationMode=1, or use workstation GC.",
                        formatQuantity(process.heapCount, "heap"), formatBytes(process.containerLimit))};
  }
  if (part == MemoryPart::Garbage) {
    return {"garbage",
            "garbage that is not collected yet. The collector takes it back when a budget runs out or memory "
            "gets short."};
  }
  if (part == MemoryPart::FreeSpace) {
    return {"fragmentation",
            "free space between objects. `gcdump heap` shows where; pinned and large objects keep such gaps "
            "open."};
  }
  return {"collector-reserve",
          "empty memory that the collector keeps for coming allocations. DOTNET_GCConserveMemory or "
          "DOTNET_GCgen0size makes it keep less."};
}

Footprint explain(MemoryPart part, const Balance& balance, const Summary& after) {
  if (part <= MemoryPart::Bookkeeping) return explainCollectors(part, after.process);
  if (isCode(part))
    return {"code",
            "code that was loaded or compiled, with its types. That ends once a program has warmed up."};
  switch (part) {
    case MemoryPart::MallocFree:
      return {
          "malloc-free",
          fmt::format(
              "memory that was freed, and that glibc's malloc keeps in its {} for reuse. Set "
              "MALLOC_ARENA_MAX=2 and MALLOC_TRIM_THRESHOLD_=131072, or call malloc_trim(0) after a peak.",
              formatQuantity(after.native.malloc.arenas, "arena"))};
    case MemoryPart::MallocInUse:
      return {"native-memory", "in use through malloc."};
    case MemoryPart::MallocUnread:
      return {"native-memory",
              "with an allocator whose chunks gcdump cannot tell apart. Its own statistics or a native "
              "profiler can."};
    case MemoryPart::Stacks:
      return {"stacks", "the stacks of threads."};
    case MemoryPart::OtherMappings:
      return {"native-memory", "memory that native code has mapped by itself."};
    default:
      break;
  }
  if (!balance.isDetailed && after.process.committedBytes == 0) {
    return {"unknown",
            "outside the objects. This source does not show whether the collector or native code has it; "
            "dumps from `gcdump collect` do."};
  }
  return {"native-memory",
          "outside the collector's heap: native allocations, thread stacks, code or mapped files."};
}

/// Whether under a tenth of its growth came in the last third of four or more dumps.
bool hasLevelledOff(const BalanceRow& row) {
  const std::size_t dumps = row.bytes.size();
  return dumps > 3 && changeBetween(row.bytes[dumps - 1 - dumps / 3], row.bytes.back()) * 10 < row.amount();
}

Footprint judgeOne(const Balance& balance, const Summary& dump) {
  const BalanceRow& idle = std::ranges::max(balance[MemoryPart::MallocFree], balance[MemoryPart::FreeSpace],
                                            {}, &BalanceRow::amount);
  if (idle.amount() < 2 * kMinFootprintGrowth || idle.amount() * kMaxLiveShare < balance.total().amount())
    return {};
  Footprint footprint = explain(idle.part, balance, dump);
  footprint.text = fmt::format("{} is {}", formatBytes(idle.amount()), footprint.text);
  return footprint;
}

}  // namespace

Footprint judgeFootprint(const Balance& balance, const Summary& after) {
  const BalanceRow total = balance.total();
  if (total.bytes.size() == 1) return judgeOne(balance, after);
  const std::int64_t growth = total.amount();
  const std::int64_t live = balance[MemoryPart::Live].amount();
  const bool hasGrown = growth >= kMinFootprintGrowth &&
                        growth >= static_cast<std::int64_t>(total.bytes.front()) / kMinFootprintShare;
  if (!hasGrown || live > growth / kMaxLiveShare) return {};

  std::int64_t code = 0;
  for (const BalanceRow& row : balance.rows) code += isCode(row.part) ? row.amount() : 0;
  const auto amountOf = [&](const BalanceRow& row) {
    return row.part == MemoryPart::Code ? code : row.amount();
  };
  const BalanceRow& largest =
      *std::ranges::max_element(balance.rows.begin() + 1, balance.rows.end(), {}, amountOf);
  Footprint footprint = explain(largest.part, balance, after);
  footprint.text =
      fmt::format("{} grew from {} to {}, while live objects changed by {}. {} of it is {}{}", total.name,
                  formatBytes(total.bytes.front()), formatBytes(total.bytes.back()), formatBytesChange(live),
                  formatBytes(amountOf(largest)), footprint.text,
                  hasLevelledOff(largest) && !isCode(largest.part) ? " It has levelled off." : "");
  return footprint;
}

}  // namespace gcdump
