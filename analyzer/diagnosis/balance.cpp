#include "analyzer/diagnosis/balance.hpp"

#include <array>

namespace gcdump {
namespace {

constexpr auto kPartNames = std::to_array<std::string_view>(
    {"live objects", "garbage", "free space", "collector's reserve", "collector's bookkeeping",
     "malloc in use", "malloc free", "malloc, not split up", "JIT code", "loader heaps", "stacks",
     "mapped files", "other mappings", "unexplained"});
static_assert(kPartNames.size() == raw(MemoryPart::Unexplained) + 1);
/// After the regions, each area is one part.
constexpr std::size_t kPartsBeforeAreas = raw(MemoryPart::Reserve) - raw(Area::Reserve);
static_assert(raw(Area::Unexplained) + kPartsBeforeAreas == raw(MemoryPart::Unexplained));

using Parts = std::array<std::uint64_t, kPartNames.size()>;

/// Pages of objects that were never written, or were swapped out, are not resident. They come off the free
/// space first, and then off the garbage.
Parts splitRegions(const Summary& dump, std::uint64_t regions) {
  const std::uint64_t live = std::min(dump.totals.liveBytes, regions);
  const std::uint64_t garbage = std::min(dump.totals.deadBytes, regions - live);
  return {live, garbage, regions - live - garbage};
}

Parts detailedParts(const Summary& dump) {
  Parts parts = splitRegions(dump, dump.native.bytesIn(Area::Regions));
  for (const auto& [area, bytes] : dump.native.areas) {
    if (area != Area::Regions) parts[raw(area) + kPartsBeforeAreas] += bytes;
  }
  return parts;
}

Parts roughParts(const Summary& dump, Balance::Measure measure) {
  const std::uint64_t objects = dump.totals.liveBytes + dump.totals.deadBytes;
  if (measure == Balance::Measure::Objects) return splitRegions(dump, objects);
  const std::uint64_t committed = std::max({dump.process.committedBytes, dump.gauges.regionBytes, objects});
  const std::uint64_t whole = measure == Balance::Measure::Resident ? dump.process.residentBytes : committed;
  const std::uint64_t regions = std::min(std::max(dump.gauges.regionBytes, objects), whole);
  Parts parts = splitRegions(dump, regions);
  parts[raw(MemoryPart::Reserve)] = std::min(committed, whole) - regions;
  parts[raw(MemoryPart::Unexplained)] = whole - std::min(committed, whole);
  return parts;
}

}  // namespace

BalanceRow Balance::total() const {
  BalanceRow sum{.name = measure == Measure::Resident    ? "Resident memory"
                         : measure == Measure::Committed ? "Committed memory"
                                                         : "The heap"};
  for (const BalanceRow& row : rows) {
    sum.bytes.resize(row.bytes.size());
    std::ranges::transform(sum.bytes, row.bytes, sum.bytes.begin(), std::plus{});
  }
  return sum;
}

Balance Balance::of(std::span<const Summary> dumps) {
  const auto all = [&](const auto& holds) { return std::ranges::all_of(dumps, holds); };
  const bool isResident = dumps.back().provenance.has(Fact::Residency);
  Balance balance{.isDetailed = all([&](const Summary& dump) {
                    return dump.provenance.has(Fact::Areas) &&
                           dump.provenance.has(Fact::Residency) == isResident;
                  })};
  if (balance.isDetailed) {
    balance.measure = isResident ? Measure::Resident : Measure::Committed;
  } else if (all([](const Summary& dump) { return dump.process.residentBytes != 0; })) {
    balance.measure = Measure::Resident;
  } else if (all([](const Summary& dump) { return dump.process.committedBytes != 0; })) {
    balance.measure = Measure::Committed;
  }
  for (const std::string_view name : kPartNames)
    balance.rows.push_back({makeId<MemoryPart>(balance.rows.size()), std::string(name)});
  for (const Summary& dump : dumps) {
    const Parts parts = balance.isDetailed ? detailedParts(dump) : roughParts(dump, balance.measure);
    for (BalanceRow& row : balance.rows) row.bytes.push_back(parts[raw(row.part)]);
  }
  if (const std::string& allocator = dumps.back().native.malloc.allocator; !allocator.empty())
    balance.rows[raw(MemoryPart::MallocUnread)].name = "malloc (" + allocator + "), not split up";
  return balance;
}

Balance Balance::of(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  const Summary dump{.provenance = snapshot.provenance,
                     .process = snapshot.process,
                     .totals = heap.totals().all,
                     .gauges = Gauges::read(heap),
                     .native = {snapshot.native.areas, snapshot.native.malloc}};
  return of(std::span(&dump, 1));
}

}  // namespace gcdump
