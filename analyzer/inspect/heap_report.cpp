#include "analyzer/inspect/heap_report.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "analyzer/code/disassembly.hpp"
#include "analyzer/graph/lookup.hpp"
#include "analyzer/graph/retention_path.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "analyzer/inspect/balance_report.hpp"
#include "analyzer/report/table.hpp"
#include "analyzer/text/escape.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// Writes each part of the report in both of its forms.
class HeapDescriber {
 public:
  HeapDescriber(const Heap& heap, const Style& style)
      : heap_(heap), snapshot_(heap.snapshot()), style_(style) {
    describeProcess();
    describeMemory();
    describeBalance();
    if (snapshot_.provenance.has(Fact::Generations)) describeGenerations();
    describeRoots();
    if (snapshot_.provenance.has(Fact::Finalization)) describeFinalization();
    if (snapshot_.provenance.has(Fact::Cards)) describeCards();
    describeWriteBarrier();
    describeGaps();
    json_["warnings"] = snapshot_.provenance.warnings;
  }

  std::string render(Format format) const { return format == Format::Json ? renderJson(json_) : text_; }

 private:
  void addLine(std::string_view label, const std::string& text) {
    text_ += style_.bold(fmt::format("{:<14}", label)) + printable(text) + "\n";
  }

  void describeProcess() {
    const ProcessInfo& process = snapshot_.process;
    json_["process"] = {
        {"program", process.program},    {"pid", process.pid},     {"runtime", process.runtimeVersion},
        {"time_ms", process.dumpTimeMs}, {"label", process.label}, {"pause_us", process.pauseMicroseconds}};
    addLine("Process", fmt::format("{}{}{}", process.program.empty() ? "unnamed" : process.program,
                                   process.pid == 0 ? "" : fmt::format(", pid {}", process.pid),
                                   process.runtimeVersion.empty() ? "" : ", .NET " + process.runtimeVersion));
    if (snapshot_.provenance.source == SourceKind::GcDumpFile) return;
    json_["process"]["os"] = process.os == Os::Windows ? "windows" : "linux";
    json_["process"]["cpu"] = process.cpu == Cpu::Arm64 ? "arm64" : "x64";
    if (process.os != Os::Linux || process.cpu != Cpu::X64)
      addLine("Platform", process.os == Os::Windows ? "Windows x64" : "Linux Arm64");
    json_["gc"] = {{"engine", process.engine},
                   {"server", process.isServerGc},
                   {"concurrent", process.isConcurrentGc},
                   {"datas", process.hasDatas},
                   {"regions", process.hasRegions},
                   {"heaps", process.heapCount},
                   {"loh_threshold", process.lohThreshold},
                   {"hard_limit", process.heapHardLimit},
                   {"collections", process.collections}};
    addLine(
        "Collector",
        fmt::format(
            "{}{}{}{}, {}, LOH from {} bytes", process.engine.empty() ? "" : process.engine + ", ",
            process.isServerGc ? "server with " + formatQuantity(process.heapCount, "heap") : "workstation",
            process.hasDatas ? " and DATAS" : "", process.isConcurrentGc ? ", background" : "",
            process.hasRegions ? "regions" : "segments", formatCount(process.lohThreshold)));
    if (const auto& counts = process.collections; !counts.empty()) {
      addLine("Collections", fmt::format("gen0 {}, gen1 {}, gen2 {}", formatCount(counts[0]),
                                         formatCount(counts[1]), formatCount(counts[2])));
    }
  }

  void describeMemory() {
    const ProcessInfo& process = snapshot_.process;
    const Totals& all = heap_.totals().all;
    std::uint64_t heapBytes = 0;
    for (const Region& region : snapshot_.gc.regions) heapBytes += region.end - region.start;
    std::string text =
        fmt::format("live {}, garbage {}", formatBytes(all.liveBytes), formatBytes(all.deadBytes));
    json_["memory"] = {{"live_bytes", all.liveBytes}, {"garbage_bytes", all.deadBytes}};
    const auto addKnown = [&](const char* key, const char* label, std::uint64_t bytes) {
      json_["memory"][key] = bytes == 0 ? Json() : Json(bytes);
      if (bytes != 0) text += fmt::format(", {} {}", label, formatBytes(bytes));
    };
    addKnown("heap_bytes", "heap", snapshot_.provenance.has(Fact::Generations) ? heapBytes : 0);
    addKnown("committed_bytes", "committed", process.committedBytes);
    addKnown("resident_bytes", "resident", process.residentBytes);
    addKnown("container_limit", "container's limit", process.containerLimit);
    addKnown("allocated_bytes", "ever allocated", process.allocatedBytes);
    addLine("Memory", text);
  }

  void describeBalance() {
    const Balance balance = Balance::of(heap_);
    json_["balance"] = balanceTable(balance).json();
    json_["balance_of"] = measureName(balance);
    if (snapshot_.provenance.has(Fact::Malloc)) describeMalloc();
    if (balance.measure == Balance::Measure::Objects) return;
    if (balance.measure == Balance::Measure::Committed) addLine("Balance", balanceHeadline(balance));
    text_ += "\n" + balanceTable(balance).text(style_);
  }

  void describeMalloc() {
    const MallocTotals& malloc = snapshot_.native.malloc;
    const std::uint64_t owned =
        malloc.usedBytes - std::min(malloc.usedBytes, malloc.libraryBytes + malloc.lostBytes);
    json_["malloc"] = {{"allocator", malloc.allocator},
                       {"arenas", malloc.arenas},
                       {"chunks", malloc.chunks},
                       {"used_bytes", malloc.usedBytes},
                       {"free_bytes", malloc.freeBytes},
                       {"owned_bytes", owned},
                       {"library_bytes", malloc.libraryBytes},
                       {"lost_bytes", malloc.lostBytes},
                       {"partial", malloc.isPartial}};
    addLine(
        "Malloc",
        fmt::format("{} in use and {} free in {}{}; objects lead to {}, libraries to {}, nothing to {}",
                    formatBytes(malloc.usedBytes), formatBytes(malloc.freeBytes),
                    formatQuantity(malloc.arenas, "arena"), malloc.isPartial ? ", as far as readable" : "",
                    formatBytes(owned), formatBytes(malloc.libraryBytes), formatBytes(malloc.lostBytes)));
  }

  void describeGenerations() {
    struct Row {
      Totals objects;
      std::uint64_t regions = 0;
      std::uint64_t bytes = 0;
    };
    std::map<Generation, Row> rows;
    for (std::size_t generation = 0; generation < raw(Generation::Unknown); ++generation)
      rows[makeId<Generation>(generation)];
    const TypeTotals& totals = heap_.totals();
    for (std::size_t index = 0; index < snapshot_.gc.regions.size(); ++index) {
      const Region& region = snapshot_.gc.regions[index];
      Row& row = rows[region.generation];
      row.objects += totals.byRegion[index];
      row.regions += 1;
      row.bytes += region.end - region.start;
    }
    Table table{{{"name", "Generation"},
                 {"regions", "Regions", Unit::Count},
                 {"bytes", "Size", Unit::Bytes},
                 {"live_objects", "Live objects", Unit::Count},
                 {"live_bytes", "Live", Unit::Bytes},
                 {"garbage_bytes", "Garbage", Unit::Bytes},
                 {"padding_bytes", "Padding", Unit::Bytes},
                 {"free_bytes", "Free", Unit::Bytes},
                 {"fragmentation_percent", "Free %", Unit::Plain}}};
    for (const auto& [generation, row] : rows) {
      const std::uint64_t free =
          row.bytes -
          std::min(row.bytes, row.objects.liveBytes + row.objects.deadBytes + row.objects.paddingBytes);
      table.rows.push_back({std::string(generationName(generation)), row.regions, row.bytes,
                            row.objects.liveCount, row.objects.liveBytes, row.objects.deadBytes,
                            row.objects.paddingBytes, free, row.bytes == 0 ? 0 : free * 100 / row.bytes});
    }
    json_["generations"] = table.json();
    text_ += "\n" + table.text(style_);
  }

  void describeRoots() {
    std::map<RootKind, std::uint64_t> counts;
    for (const Root& root : snapshot_.roots) ++counts[root.kind];
    Table table{{{"kind", "Roots and handles"}, {"count", "Count", Unit::Count}}};
    for (const auto& [kind, count] : counts) table.rows.push_back({std::string(rootKindName(kind)), count});
    json_["roots"] = table.json();
    text_ += "\n" + table.text(style_) + "\n";
    const std::uint64_t conservative = std::ranges::count_if(snapshot_.roots, &Root::isConservative);
    json_["conservative_roots"] = conservative;
    if (conservative == 0) return;
    text_ += fmt::format(
        "{} of the stack roots are conservative: they look like references, and may be stale.\n\n",
        formatCount(conservative));
  }

  void describeFinalization() {
    const std::size_t registered = snapshot_.gc.registeredForFinalization.size();
    const std::size_t suppressed = snapshot_.gc.suppressedFinalization.size();
    const auto ready = std::ranges::count(snapshot_.roots, RootKind::FinalizerQueue, &Root::kind);
    json_["finalization"] = {{"registered", registered}, {"ready", ready}, {"suppressed", suppressed}};
    addLine("Finalization",
            fmt::format("{} registered, {} ready to run; {} of these suppressed", formatCount(registered),
                        formatCount(ready), formatCount(suppressed)));
  }

  void describeCards() {
    std::uint64_t oldBytes = 0;
    for (const Region& region : snapshot_.gc.regions) {
      if (region.generation != Generation::Gen0 && region.generation < Generation::Frozen)
        oldBytes += region.end - region.start;
    }
    const std::uint64_t total = (oldBytes + kCardSize - 1) / kCardSize;
    const std::size_t dirty = snapshot_.gc.dirtyCards.size();
    json_["cards"] = {{"dirty", dirty}, {"total", total}, {"card_bytes", kCardSize}};
    addLine("Cards", fmt::format("{} of {} are dirty, so a young collection scans {} of older objects",
                                 formatCount(dirty), formatCount(total), formatBytes(dirty * kCardSize)));
  }

  void describeWriteBarrier() {
    if (snapshot_.gc.writeBarrier.empty()) return;
    const WriteBarrier barrier =
        recogniseWriteBarrier(snapshot_.gc.writeBarrier.span(), snapshot_.gc.writeBarrierAddress);
    json_["write_barrier"] = {{"description", barrier.description}, {"code", Json::array()}};
    addLine("Write barrier",
            barrier.description.empty() ? "of a kind that gcdump does not know" : barrier.description);
    for (const NativeInstruction& instruction : barrier.instructions) {
      json_["write_barrier"]["code"].push_back(instruction.text);
      text_ += fmt::format("  {}  {}\n", style_.dim(toHex(instruction.address)), instruction.text);
    }
  }

  void describeGaps() {
    std::vector<std::string_view> missing;
    json_["missing"] = Json::array();
    for (const auto& [fact, name] : {std::pair(Fact::Generations, "generations"),
                                     {Fact::Handles, "handles"},
                                     {Fact::Finalization, "finalization queues"},
                                     {Fact::Cards, "cards"}}) {
      if (snapshot_.provenance.has(fact)) continue;
      json_["missing"].push_back(name);
      missing.emplace_back(name);
    }
    if (!missing.empty()) addLine("Not recorded", fmt::to_string(fmt::join(missing, ", ")));
  }

  const Heap& heap_;
  const Snapshot& snapshot_;
  Style style_;
  Json json_;
  std::string text_;
};

}  // namespace

std::string heapReport(const Heap& heap, Format format, const Style& style) {
  return HeapDescriber(heap, style).render(format);
}

}  // namespace gcdump
