#include "dumpfmt/sources/core/untouched_pages.hpp"

namespace gcdump {

FilledMemory::FilledMemory(const Memory& memory, const HeapLayout& layout) {
  constexpr std::uint64_t kBytesPerCardByte = kCardSize * 8;
  // A damaged region may claim any size. What is beyond this stays missing, and is reported as that.
  std::uint64_t allowance = std::uint64_t{16} << 30;

  std::vector<MemoryRange> ranges;
  const auto fill = [&](Address start, std::uint64_t size) {
    if (size > allowance || memory.view(start, size).size() == size) return;
    allowance -= size;
    Column<std::byte>& copy = copies_.emplace_back(size);
    memory.copy(start, {copy.data(), size});
    ranges.push_back({start, copy.span()});
  };
  for (const Region& region : layout.regions) {
    // A region's first object was written, so without that the region is really missing.
    if (region.start >= region.end || memory.from(region.start).empty()) continue;
    fill(region.start, region.end - region.start);
    if (region.generation == Generation::Frozen) continue;
    const std::uint64_t firstCard = raw(region.start) / kBytesPerCardByte;
    fill(layout.cardTable + firstCard, raw(region.end - 1) / kBytesPerCardByte - firstCard + 1);
  }
  ranges.insert(ranges.end(), memory.ranges().begin(), memory.ranges().end());
  filled_ = Memory(ranges);
}

}  // namespace gcdump
