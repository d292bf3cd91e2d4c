#include "dumpfmt/native/glibc_blocks.hpp"

#include "dumpfmt/native/glibc_layout.hpp"

namespace gcdump::native {
namespace {

using Kind = MallocBlock::Kind;

bool isArena(const ProcessMemory& memory, Address arena) {
  const Address bin = arena + glibc::kLastBin;
  const Address itself = bin - glibc::kChunkHeader;
  return memory.pointer(bin) == itself && memory.pointer(bin + kWord) == itself;
}

Address endOfTop(const ProcessMemory& memory, Address arena) {
  const Address top = memory.pointer(arena + glibc::kTop);
  return top + glibc::sizeAt(memory, top);
}

std::optional<MallocBlock> otherHeapAt(const ProcessMemory& memory, Address start) {
  const auto header = memory.memory().read<glibc::HeapHeader>(start);
  const std::uint64_t headerSize = raw(header.arena) % glibc::kHeapAlignment;
  const bool isFirst = header.arena == start + headerSize;
  const bool isSound = (headerSize == glibc::kHeapHeaderSize || headerSize == glibc::kOldHeapHeaderSize) &&
                       isFirst == (header.previous == Address{}) && header.size != 0 &&
                       header.size % glibc::kChunkAlignment == 0 && header.size <= header.accessibleSize &&
                       header.accessibleSize <= glibc::kHeapAlignment && isArena(memory, header.arena);
  if (!isSound) return std::nullopt;
  const Address first =
      alignUp(start + headerSize + (isFirst ? glibc::kArenaSize : 0), glibc::kChunkAlignment);
  return MallocBlock{memory.asListed({start, start + header.accessibleSize}), Kind::OtherHeap, first,
                     header.arena};
}

void addOtherHeaps(const ProcessMemory& memory, const Zones& zones, MallocBlocks& found) {
  for (const Zone& zone : zones.all()) {
    if (!zone.isUnclaimed()) continue;
    for (Address start = alignUp(zone.start, glibc::kHeapAlignment); zone.contains(start);
         start = start + glibc::kHeapAlignment) {
      memory.visitWritten({start, start + kWord}, [&](const MemoryRange&) {
        const std::optional<MallocBlock> heap = otherHeapAt(memory, start);
        if (!heap) return;
        found.blocks.push_back(*heap);
        if (heap->contains(heap->arena)) found.arenas.push_back(heap->arena);
      });
    }
  }
}

/// It lies in libc's data. Other empty bins look like its last one, but only that is followed by a link to an
/// arena.
Address findMainArena(const ProcessMemory& memory, const Zones& zones) {
  for (const Zone& zone : zones.all()) {
    if (!zone.isOfLibc || !zone.isWritable) continue;
    Address found{};
    memory.visitAtHand(zone, [&](const MemoryRange& part) {
      for (Address arena = part.start; arena + glibc::kArenaSize <= part.end(); arena = arena + kWord) {
        if (!isArena(memory, arena)) continue;
        const Address next = memory.pointer(arena + glibc::kNextArena);
        if (next == arena || (raw(next) % glibc::kHeapAlignment < kPage && isArena(memory, next)))
          found = arena;
      }
    });
    if (found != Address{}) return found;
  }
  return {};
}

/// Where the chunks from `start` on end, if they look like the main heap's: many, and none of another arena.
Address endOfMainChunks(const ProcessMemory& memory, Address start, Address limit) {
  constexpr std::uint64_t kFewestChunks = 32;
  if (memory.word(start) != 0 || (memory.word(start + kWord) & glibc::kFlags) != glibc::kPreviousIsUsed)
    return {};
  std::uint64_t count = 0;
  Address chunk = start;
  for (; chunk < limit && memory.has(chunk); ++count) {
    const std::uint64_t size = memory.word(chunk + kWord) & ~glibc::kPreviousIsUsed;
    if (size < glibc::kSmallestChunk || size % glibc::kChunkAlignment != 0 || size > limit - chunk) break;
    chunk = chunk + size;
  }
  return count >= kFewestChunks ? chunk : Address{};
}

std::optional<MallocBlock> findMainHeap(const ProcessMemory& memory, const Zones& zones, Address arena) {
  constexpr std::uint64_t kLargestMainHeap = std::uint64_t{1} << 40;
  const Address end = arena != Address{} ? endOfTop(memory, arena) : Address{};
  const Address start = end - memory.word(arena + glibc::kSystemBytes);
  for (const Zone& zone : zones.all()) {
    if (zone.isUnclaimed() && zone.contains(start) && start < end && end - start <= kLargestMainHeap)
      return MallocBlock{memory.asListed({start, end}), Kind::MainHeap,
                         alignUp(start, glibc::kChunkAlignment), arena};
  }
  // A core may lack libc's data, and a heap that has moved to another place is not where its arena implies.
  std::optional<MallocBlock> heap;
  for (const Zone& zone : zones.all()) {
    if (!zone.isUnclaimed() || heap) continue;
    memory.visitWritten({zone.start, zone.start + kWord}, [&](const MemoryRange&) {
      const Address last = endOfMainChunks(memory, zone.start, zones.limitOf(zone));
      if (last != Address{}) heap = {{zone.start, std::max(last, zone.end)}, Kind::MainHeap, zone.start};
    });
  }
  return heap;
}

void addMappedChunks(const ProcessMemory& memory, const Zones& zones, std::vector<MallocBlock>& blocks) {
  Address next{};
  for (const Zone& zone : zones.all()) {
    if (!zone.isUnclaimed()) continue;
    std::optional<Address> limit;
    memory.visitWritten(zone, [&](const MemoryRange& part) {
      for (next = std::max(next, alignUp(part.start, kPage)); next < part.end();) {
        const std::uint64_t size = glibc::mappedChunkSize(memory, next);
        if (size != 0 && !limit) limit = zones.limitOf(zone);
        const bool isChunk = size != 0 && size <= *limit - next;
        if (isChunk) blocks.push_back({{next, next + size}, Kind::MappedChunk, next});
        next = next + (isChunk ? size : kPage);
      }
    });
  }
}

/// Whether the heaps add up to what their arenas say, and the arenas link to none that was missed.
bool isWhole(const ProcessMemory& memory, const MallocBlocks& found, bool hasMainArena) {
  std::uint64_t expected = 0;
  std::size_t linksToUnknown = 0;
  for (const Address arena : found.arenas) {
    expected += memory.word(arena + glibc::kSystemBytes);
    const Address next = memory.pointer(arena + glibc::kNextArena);
    // A starting thread links its new arena under a lock that a fork holds for as long as it takes.
    if (next != Address{} && std::ranges::find(found.arenas, next) == found.arenas.end()) ++linksToUnknown;
  }
  for (const MallocBlock& block : found.blocks) {
    if (block.arena != Address{}) expected -= presentEndOf(memory, block) - block.start;
  }
  return found.hasMainHeap && expected == 0 && linksToUnknown <= (hasMainArena ? 0 : 1);
}

}  // namespace

std::uint64_t MallocBlocks::heapBytes() const {
  std::uint64_t bytes = 0;
  for (const MallocBlock& block : blocks) bytes += block.kind != Kind::MappedChunk ? block.size() : 0;
  return bytes;
}

MallocBlocks findMallocBlocks(const ProcessMemory& memory, Zones& zones) {
  MallocBlocks found;
  const auto claimBlocks = [&] {
    zones.claim({found.blocks.begin(), found.blocks.end()}, Area::MallocInUse);
  };
  addOtherHeaps(memory, zones, found);
  claimBlocks();
  const Address mainArena = findMainArena(memory, zones);
  if (mainArena != Address{}) found.arenas.push_back(mainArena);
  if (const std::optional<MallocBlock> heap = findMainHeap(memory, zones, mainArena)) {
    found.hasMainHeap = true;
    found.blocks.push_back(*heap);
    claimBlocks();
  }
  found.isPartial = !isWhole(memory, found, mainArena != Address{});
  zones.claimStacks(memory);
  if (!found.blocks.empty()) addMappedChunks(memory, zones, found.blocks);
  claimBlocks();

  std::ranges::sort(found.blocks, {}, &MallocBlock::start);
  Address end{};
  found.isPartial |= 0 != std::erase_if(found.blocks, [&](const MallocBlock& block) {
                       const bool overlaps = block.start < end;
                       if (!overlaps) end = block.end;
                       return overlaps;
                     });
  return found;
}

Address presentEndOf(const ProcessMemory& memory, const MallocBlock& heap) {
  if (heap.kind == Kind::OtherHeap)
    return heap.start + memory.memory().read<glibc::HeapHeader>(heap.start).size;
  return heap.arena != Address{} ? heap.start + memory.word(heap.arena + glibc::kSystemBytes) : heap.end;
}

}  // namespace gcdump::native
