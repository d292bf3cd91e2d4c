#include "dumpfmt/native/zones.hpp"

#include "dumpfmt/native/glibc_layout.hpp"

namespace gcdump::native {
namespace {

Area areaOf(const Mapping& mapping) {
  const std::string& name = mapping.name;
  const bool isExecutable = mapping.permissions.find('x') != std::string::npos;
  if (name.find("doublemapper") != std::string::npos) return isExecutable ? Area::Code : Area::LoaderHeaps;
  if (name.starts_with("[stack")) return Area::Stacks;
  if (name.starts_with("[v")) return Area::Files;
  // Without W^X, the runtime has its code in plain memory.
  if (!name.starts_with('/')) return isExecutable ? Area::Code : Area::OtherMappings;
  for (const char* noFile : {"/dev/", "/memfd:", "/SYSV", "/anon_hugepage"}) {
    if (name.starts_with(noFile)) return Area::OtherMappings;
  }
  return Area::Files;
}

/// The collector keeps all its tables in one block, which starts with a header and then the cards.
Extent bookkeepingOf(const Memory& memory, const HeapLayout& layout) {
  constexpr int kCardByteShift = 11;
  constexpr std::uint64_t kSizeOffset = 8;
  if (layout.cardTable == Address{} || layout.reservedStart >= layout.reservedEnd) return {};
  const Address cards = layout.cardTable + (raw(layout.reservedStart) >> kCardByteShift);
  const std::uint64_t reserved = layout.reservedEnd - layout.reservedStart;
  const Address header = alignDown(cards, kPage);
  const std::uint64_t size = header != cards ? memory.read<std::uint64_t>(header + kSizeOffset) : 0;
  const std::uint64_t cardBytes = reserved >> kCardByteShift;
  const bool isPlausible = size > cardBytes && size < reserved / 16;
  return {header, alignUp(isPlausible ? header + size : cards + cardBytes, kPage)};
}

/// The C library puts a thread's control block at the top of its stack. It starts with its own address.
bool endsStack(const ProcessMemory& memory, Address page) {
  constexpr std::uint64_t kAlignment = 64;
  constexpr std::uint64_t kSmallestBlock = 2176;
  constexpr std::uint64_t kLargestBlock = 2560;
  for (Address block = page + (kPage - kLargestBlock); block <= page + (kPage - kSmallestBlock);
       block = block + kAlignment) {
    if (memory.pointer(block) == block && memory.pointer(block + 2 * kWord) == block) return true;
  }
  return false;
}

}  // namespace

Zones::Zones(std::span<const Mapping> mappings, bool hasHoles, const Memory& memory, const HeapLayout& layout)
    : hasHoles_(hasHoles) {
  Address guardEnd{};
  for (const Mapping& mapping : mappings) {
    const Address previousEnd = zones_.empty() ? Address{} : zones_.back().end;
    const Extent extent{std::max(Address{mapping.start}, previousEnd), Address{mapping.end}};
    if (mapping.permissions.starts_with("---")) {
      guardEnd = extent.end;
    } else if (!extent.isEmpty()) {
      const std::string file = fileNameOf(mapping.name);
      const Area area = areaOf(mapping);
      // Reading what a device has mapped can have effects, so it is treated like shared memory.
      const bool isForeign = area == Area::OtherMappings && mapping.name.starts_with('/');
      zones_.push_back({extent, area, mapping.permissions.starts_with("rw"),
                        mapping.permissions.ends_with('s') || isForeign,
                        file.starts_with("libc.so") || file.starts_with("libc-2."),
                        hasHoles ? extent.start != previousEnd : extent.start == guardEnd});
    }
  }

  std::vector<Extent> reserve{{layout.reservedStart, layout.reservedEnd}};
  std::vector<Extent> regions;
  for (const Region& region : layout.regions) {
    regions.push_back({region.start, region.end});
    if (layout.isOneReservation || region.generation == Generation::Frozen) continue;
    const auto zone = std::ranges::upper_bound(zones_, region.end, {}, &Zone::end);
    if (zone != zones_.end() && zone->start < region.end) reserve.push_back({region.end, zone->end});
  }
  if (!layout.isOneReservation) reserve.front() = {};
  claim({bookkeepingOf(memory, layout)}, Area::Bookkeeping);
  claim(std::move(reserve), Area::Reserve);
  claim(std::move(regions), Area::Regions);
}

Address Zones::limitOf(const Zone& unclaimed) const {
  const Zone* last = &unclaimed;
  for (const Zone* next = last + 1; next != zones_.data() + zones_.size(); last = next++) {
    if (!hasHoles_ && next->start != last->end) break;
    if (!next->isUnclaimed()) return next->start;
  }
  return last->end;
}

void Zones::claim(std::vector<Extent> extents, Area area) {
  std::ranges::sort(extents, {}, &Extent::start);
  std::vector<Zone> cut;
  cut.reserve(zones_.size() + 2 * extents.size());
  auto next = extents.begin();
  for (Zone rest : zones_) {
    const auto cutAt = [&](Address end, Area its) {
      if (end <= rest.start) return;
      cut.push_back(rest);
      cut.back().end = rest.start = end;
      cut.back().area = its;
      rest.followsGuard = false;
    };
    for (; next != extents.end() && next->start < rest.end; ++next) {
      if (next->isEmpty()) continue;
      cutAt(next->start, rest.area);
      cutAt(std::min(next->end, rest.end), area);
      if (next->end > rest.end) break;
    }
    cutAt(rest.end, rest.area);
  }
  zones_ = std::move(cut);
}

void Zones::claimStacks(const ProcessMemory& memory) {
  std::vector<Extent> stacks;
  for (const Zone& zone : zones_) {
    if (!zone.isUnclaimed() || !zone.followsGuard) continue;
    // The kernel may have joined the stack with the mapping above it.
    bool isSettled = false;
    memory.visitWritten(zone, [&](const MemoryRange& part) {
      if (part.start == zone.start && glibc::mappedChunkSize(memory, zone.start) != 0) isSettled = true;
      for (Address page = alignUp(part.start, kPage); !isSettled && page < part.end(); page = page + kPage) {
        isSettled = endsStack(memory, page);
        if (isSettled) stacks.push_back({zone.start, page + kPage});
      }
    });
  }
  claim(std::move(stacks), Area::Stacks);
}

void Zones::claimLoaderHeaps() {
  if (std::ranges::find(zones_, Area::LoaderHeaps, &Zone::area) != zones_.end()) return;
  // The runtime reserves one range for its code, its types and the assemblies.
  constexpr std::uint64_t kWidestGap = 64 << 20;
  std::vector<Zone*> sinceCode;
  for (Zone& zone : zones_) {
    if (!sinceCode.empty() && zone.start - sinceCode.back()->end > kWidestGap) sinceCode.clear();
    if (zone.area == Area::Code) {
      for (Zone* between : sinceCode) {
        if (between->isUnclaimed()) between->area = Area::LoaderHeaps;
      }
      sinceCode = {&zone};
    } else if (zone.area != Area::Files && zone.area != Area::OtherMappings) {
      sinceCode.clear();
    } else if (!sinceCode.empty()) {
      sinceCode.push_back(&zone);
    }
  }
}

}  // namespace gcdump::native
