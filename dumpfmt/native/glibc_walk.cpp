#include "dumpfmt/native/glibc_walk.hpp"

namespace gcdump::native {
namespace {

class ChunkWalk {
 public:
  ChunkWalk(const ProcessMemory& memory, const Residency& residency, ChunkTable& table)
      : memory_(memory), residency_(residency), table_(table) {}

  WalkSums run(const MallocBlocks& found) {
    if (!found.blocks.empty()) bounds_ = {found.blocks.front().start, found.blocks.back().end};
    for (const MallocBlock& block : found.blocks) {
      table_.startBlock(block);
      if (block.kind != MallocBlock::Kind::MappedChunk) {
        walkHeap(block);
        continue;
      }
      sums_.usedBytes += block.size();
      table_.add(block.start, ChunkState::Unreached);
      table_.add(block.end, ChunkState::Absent);
    }
    table_.finish();
    for (const Address arena : found.arenas) {
      for (std::uint64_t bin = 0; bin < glibc::kFastBinCount; ++bin) emptyFastBin(arena, bin);
    }
    if (table_.hasOverflowed()) return sums_;
    for (const ChunkId chunk : table_.ids()) {
      if (isThreadCache(chunk)) emptyThreadCache(chunk);
    }
    for (const MallocBlock& block : found.blocks) {
      if (block.kind == MallocBlock::Kind::MainHeap && block.arena == Address{}) guessFastBins(block);
    }
    return sums_;
  }

 private:
  static constexpr std::uint64_t kCacheBins = 64;

  static std::uint64_t sizeOfBin(std::uint64_t bin) {
    return glibc::kSmallestChunk + bin * glibc::kChunkAlignment;
  }

  /// The word with a chunk's size and flags. 0 where it is missing.
  std::uint64_t headOf(Address chunk) {
    constexpr std::uint64_t kReadAhead = 2048;
    if (chunk < window_.start || chunk + glibc::kChunkHeader > window_.end()) [[unlikely]] {
      window_ = {chunk, memory_.memory().from(chunk)};
      if (window_.bytes.size() < glibc::kChunkHeader) return 0;
    }
    const std::byte* bytes = window_.bytes.data() + (chunk - window_.start);
    __builtin_prefetch(bytes + kReadAhead);
    std::uint64_t head = 0;
    std::memcpy(&head, bytes + kWord, sizeof head);
    return head;
  }

  /// Most small chunks hold no pointer. Seeing that now, while they are in the cache, spares a second visit.
  bool isLeaf(Extent chunk) const {
    constexpr std::uint64_t kSmall = 256;
    if (chunk.size() > kSmall || chunk.start < window_.start || chunk.end + kWord > window_.end())
      return false;
    bool mayPoint = false;
    ProcessMemory::visitWords(
        window_.bytes.subspan(chunk.start + glibc::kChunkHeader - window_.start, chunk.size() - kWord),
        [&](Address word) { mayPoint |= word - bounds_.start < bounds_.end - bounds_.start; });
    return !mayPoint;
  }

  void countFree(Extent extent) {
    sums_.usedBytes -= std::min(sums_.usedBytes, extent.size());
    sums_.freeBytes += extent.size();
    sums_.residentFree += residency_.bytesIn(extent);
  }

  void walkHeap(const MallocBlock& heap) {
    const Address end = presentEndOf(memory_, heap);
    // What lies beyond the mapping that was found, the walking process has added itself.
    const Address known = std::min(end, heap.end);
    sums_.usedBytes += Extent{heap.start, known}.size();
    sums_.residentFree += residency_.bytesIn({std::max(known, heap.start), heap.end});
    Address chunk = heap.firstChunk;
    for (std::uint64_t head = headOf(chunk); chunk < known;) {
      const std::uint64_t size = head & ~glibc::kFlags;
      // A heap that is not its arena's last ends in a chunk that belongs to nobody, and an empty header.
      if (end - chunk <= glibc::kSmallestChunk + glibc::kChunkHeader &&
          size + glibc::kChunkHeader == end - chunk)
        break;
      if (size < glibc::kSmallestChunk || size % glibc::kChunkAlignment != 0 || size > end - chunk ||
          (head & glibc::kIsMapped) != 0) {
        sums_.isPartial = true;
        sums_.usedBytes -= known - chunk;
        sums_.residentUnread += residency_.bytesIn({chunk, known});
        break;
      }
      const Address next = chunk + size;
      if (next >= known) {
        countFree({chunk, known});
        break;
      }
      head = headOf(next);
      const bool isUsed = (head & glibc::kPreviousIsUsed) != 0;
      if (!isUsed) countFree({chunk, next});
      table_.add(chunk, isUsed ? ChunkState::Unreached : ChunkState::Absent, isUsed && isLeaf({chunk, next}));
      chunk = next;
    }
    table_.add(chunk, ChunkState::Absent);
  }

  /// kNone unless a chunk of this size starts there and seems to be in use.
  ChunkId usedChunkAt(Address start, std::uint64_t size) const {
    const ChunkId chunk = table_.find(start + glibc::kChunkHeader);
    const bool fits =
        isSome(chunk) && table_.extentOf(chunk).start == start && table_.extentOf(chunk).size() == size;
    return fits ? chunk : kNone<ChunkId>;
  }

  void emptyFastBin(Address arena, std::uint64_t bin) {
    const std::uint64_t size = sizeOfBin(bin);
    const auto isSound = [&](Address chunk) {
      if (!table_.hasOverflowed()) return isSome(usedChunkAt(chunk, size));
      return raw(chunk) % glibc::kChunkAlignment == 0 && glibc::sizeAt(memory_, chunk) == size;
    };
    std::optional<Address> chunk = memory_.pointer(arena + glibc::kFastBins + bin * kWord);
    // A list that runs in a circle comes back to a chunk that is remembered at ever longer intervals.
    Address remembered{};
    for (std::uint64_t steps = 1; chunk && *chunk != remembered && *chunk != Address{} && isSound(*chunk);
         ++steps) {
      if (std::has_single_bit(steps)) remembered = *chunk;
      countFree({*chunk, *chunk + size});
      if (!table_.hasOverflowed()) table_.setState(usedChunkAt(*chunk, size), ChunkState::Absent);
      chunk = glibc::followLink(memory_, *chunk + glibc::kChunkHeader, isSound);
    }
    if (chunk != Address{}) sums_.isPartial = true;
  }

  /// Without the arena, a fast bin's chunk is known by its link: a mixed null, or a header of its own size.
  void guessFastBins(const MallocBlock& heap) {
    for (const ChunkId chunk : table_.ids()) {
      if (table_.stateOf(chunk) != ChunkState::Unreached) continue;
      const Extent extent = table_.extentOf(chunk);
      if (!heap.contains(extent.start) || extent.size() >= sizeOfBin(glibc::kFastBinCount)) continue;
      const Address place = extent.start + glibc::kChunkHeader;
      const auto link = glibc::followLink(memory_, place, [&](Address next) {
        return heap.contains(next) && glibc::sizeAt(memory_, next) == extent.size();
      });
      if (!link || *link == memory_.pointer(place)) continue;
      countFree(extent);
      table_.setState(chunk, ChunkState::Absent);
    }
  }

  /// A thread's cache is a chunk with a count for each bin, and then the bins. Null for other sizes.
  static Address binsOf(Extent cache) {
    switch (cache.size()) {
      case 0x250:  // Up to version 2.29.
        return cache.start + glibc::kChunkHeader + kCacheBins;
      case 0x290:
        return cache.start + glibc::kChunkHeader + 2 * kCacheBins;
      case 0x300:  // From version 2.42, which has twelve more bins for large chunks.
        return cache.start + glibc::kChunkHeader + 2 * (kCacheBins + 12);
      default:
        return {};
    }
  }

  /// Whether each of its bins is empty, or leads to a chunk of the bin's size with the mark that all share.
  bool isThreadCache(ChunkId chunk) const {
    if (table_.stateOf(chunk) != ChunkState::Unreached) return false;
    const Address bins = binsOf(table_.extentOf(chunk));
    std::uint64_t mark = 0;
    for (std::uint64_t bin = 0; bins != Address{} && bin < kCacheBins; ++bin) {
      const Address entry = memory_.pointer(bins + bin * kWord);
      if (entry == Address{}) continue;
      if (mark == 0) mark = memory_.word(entry + kWord);
      if (!isSome(usedChunkAt(entry - glibc::kChunkHeader, sizeOfBin(bin))) ||
          mark != memory_.word(entry + kWord))
        return false;
    }
    return mark != 0;
  }

  void emptyThreadCache(ChunkId cache) {
    const Address bins = binsOf(table_.extentOf(cache));
    for (std::uint64_t bin = 0; bin < kCacheBins; ++bin) {
      const auto chunkOf = [&](Address entry) {
        return usedChunkAt(entry - glibc::kChunkHeader, sizeOfBin(bin));
      };
      const auto isSound = [&](Address entry) { return isSome(chunkOf(entry)); };
      for (Address entry = memory_.pointer(bins + bin * kWord); isSound(entry);) {
        table_.setState(chunkOf(entry), ChunkState::Cached);
        entry = glibc::followLink(memory_, entry, isSound).value_or(Address{});
      }
    }
  }

  const ProcessMemory& memory_;
  const Residency& residency_;
  ChunkTable& table_;
  Extent bounds_;
  MemoryRange window_;
  WalkSums sums_;
};

}  // namespace

WalkSums walkChunks(const ProcessMemory& memory, const MallocBlocks& found, const Residency& residency,
                    ChunkTable& table) {
  return ChunkWalk(memory, residency, table).run(found);
}

}  // namespace gcdump::native
