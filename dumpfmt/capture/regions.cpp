#include "dumpfmt/capture/regions.hpp"

#include "dumpfmt/capture/object_index.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kBytesPerCardByte = kCardSize * 8;

void addRanges(const Memory& memory, const Region& region, HeapBytes& heap) {
  heap.missingBytes += region.end - region.start;
  for (Address next = region.start; next < region.end;) {
    const auto range = std::ranges::upper_bound(memory.ranges(), next, {}, &MemoryRange::end);
    if (range == memory.ranges().end() || range->start >= region.end) break;
    next = std::max(next, range->start + -raw(range->start) % kPointerSize);
    const Bytes bytes = next < region.end ? memory.gather(next, region.end - next, heap.copies) : Bytes{};
    if (!bytes.empty()) heap.ranges.push_back({next, bytes});
    heap.missingBytes -= bytes.size();
    next = next + bytes.size();
  }
}

}  // namespace

HeapBytes gatherHeap(const Memory& memory, std::vector<Region> regions) {
  std::ranges::sort(regions, {}, &Region::start);
  HeapBytes heap;
  for (const Region& region : regions) {
    if (region.start == region.end) continue;
    const bool overlaps = !heap.regions.empty() && region.start < heap.regions.back().end;
    if (overlaps || region.start > region.end || region.end >= ObjectIndex::kAddressLimit ||
        raw(region.start) % kPointerSize != 0) {
      ++heap.badRegions;
      continue;
    }
    heap.regions.push_back(region);
    addRanges(memory, region, heap);
  }
  return heap;
}

bool readDirtyCards(const Memory& memory, Address cardTable, std::span<const Region> regions,
                    Column<Address>& cards) {
  if (cardTable == Address{}) return false;
  Column<Address> found;
  for (const Region& region : regions) {
    if (region.generation == Generation::Gen0 || region.generation >= Generation::Frozen) continue;
    const std::uint64_t first = raw(region.start) / kBytesPerCardByte;
    const std::uint64_t count = raw(region.end - 1) / kBytesPerCardByte - first + 1;
    std::vector<Column<std::byte>> copies;
    const Bytes table = memory.gather(cardTable + first, count, copies);
    if (table.size() != count) return false;
    for (std::uint64_t index = 0; index < count; ++index) {
      for (unsigned bits = raw(table[index]); bits != 0; bits &= bits - 1) {
        const Address card{(first + index) * kBytesPerCardByte + std::countr_zero(bits) * kCardSize};
        const bool isNew = found.empty() || card > found.back();
        if (isNew && card + kCardSize > region.start && card < region.end) found.add(card);
      }
    }
  }
  cards = std::move(found);
  return true;
}

}  // namespace gcdump
