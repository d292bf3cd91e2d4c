// Every chunk of malloc in address order, and from any address to the chunk around it.
#pragma once

#include <array>
#include <span>

#include "dumpfmt/native/glibc_blocks.hpp"
#include "dumpfmt/native/glibc_layout.hpp"

namespace gcdump::native {

enum class ChunkId : std::uint32_t {};

enum class ChunkState : std::uint8_t {
  /// Free, or no chunk at all.
  Absent,
  /// Freed into a thread's cache, which malloc counts as in use.
  Cached,
  // The rest are in use.
  Unreached,
  Global,  ///< A library's data points at it.
  Hinted,  ///< A stack leads to it, or a doubtful word of a library.
  Library,
  Recorder,
  Owned,
};

class ChunkTable {
 public:
  /// What a chunk costs here and in Ownership, at most.
  static constexpr std::uint64_t kBytesPerChunk = 40;

  /// Takes all its memory at once, so that filling it disturbs no arena. It holds as many chunks as fit in
  /// `budget`.
  ChunkTable(std::span<const MallocBlock> blocks, std::uint64_t budget);

  /// Chunks come in ascending order, and each reaches to the next. A block's last one must be Absent.
  void startBlock(const MallocBlock& block);
  void add(Address start, ChunkState state, bool isLeaf = false) {
    if (entries_.size() == capacity_) [[unlikely]] {
      hasOverflowed_ = true;
      return;
    }
    Block& block = blocks_.back();
    for (; nextGranule_ < start; nextGranule_ = nextGranule_ + kGranule)
      granules_.add(static_cast<std::uint32_t>(entries_.size() - 1));
    block.end = start;
    entries_.add(raw(start) | raw(state) | (isLeaf ? kIsLeaf : 0));
  }
  /// Call it after the last chunk.
  void finish();
  /// If so, it is of no use.
  bool hasOverflowed() const { return hasOverflowed_; }

  IdRange<ChunkId> ids() const { return {0, entries_.size()}; }
  ChunkState stateOf(ChunkId id) const { return static_cast<ChunkState>(entries_[raw(id)] & kStateBits); }
  void setState(ChunkId id, ChunkState state) {
    entries_[raw(id)] = (entries_[raw(id)] & ~kStateBits) | raw(state);
  }
  /// Whether it is known to point at no other.
  bool isLeaf(ChunkId id) const { return (entries_[raw(id)] & kIsLeaf) != 0; }
  /// With its header. Not for one that is Absent.
  Extent extentOf(ChunkId id) const { return {startOf(raw(id)), startOf(raw(id) + 1)}; }

  /// The chunk in use that `pointer` leads into, or kNone. A header is no part of it: the allocator's own
  /// links point there, and linger in memory that is used again.
  ChunkId find(Address pointer) const {
    return pointer - bounds_.start < bounds_.end - bounds_.start ? findInBlocks(pointer) : kNone<ChunkId>;
  }

 private:
  static constexpr std::uint64_t kStateBits = 7, kIsLeaf = 8;
  static constexpr std::uint64_t kGranule = 512;

  struct Block : Extent {
    std::size_t firstGranule = 0;
    std::uint32_t firstChunk = 0;
    bool isOneChunk = false;
  };

  static std::size_t hintFor(Address address) { return raw(address) / glibc::kHeapAlignment % kHints; }
  Address startOf(std::size_t index) const { return Address{entries_[index] & ~(kStateBits | kIsLeaf)}; }
  ChunkId findInBlocks(Address pointer) const;

  static constexpr std::size_t kHints = 1024;
  std::size_t capacity_ = 0;
  bool hasOverflowed_ = false;
  Column<std::uint64_t> entries_;  ///< A chunk's address, with its state in the low bits.
  /// For each granule of each heap, the chunk that it starts in.
  Column<std::uint32_t> granules_;
  Address nextGranule_{};
  std::vector<Block> blocks_;
  std::array<std::uint32_t, kHints> likelyBlocks_{};
  Extent bounds_;
};

}  // namespace gcdump::native
