#include "dumpfmt/native/chunk_table.hpp"

namespace gcdump::native {

ChunkTable::ChunkTable(std::span<const MallocBlock> blocks, std::uint64_t budget) {
  std::uint64_t chunks = 0;
  std::uint64_t granules = 0;
  for (const MallocBlock& block : blocks) {
    const std::uint64_t size = block.kind == MallocBlock::Kind::MappedChunk ? 0 : block.size();
    chunks += size / glibc::kSmallestChunk + 4;
    granules += size / kGranule + 2;
  }
  const std::uint64_t indexBytes = granules * sizeof(std::uint32_t) + blocks.size() * sizeof(Block);
  hasOverflowed_ = indexBytes > budget;
  if (hasOverflowed_) return;
  capacity_ = std::min<std::uint64_t>({chunks, (budget - indexBytes) / kBytesPerChunk, raw(kNone<ChunkId>)});
  entries_.reserve(capacity_);
  granules_.reserve(granules);
  blocks_.reserve(blocks.size());
}

void ChunkTable::startBlock(const MallocBlock& block) {
  if (hasOverflowed_) return;
  const bool isOneChunk = block.kind == MallocBlock::Kind::MappedChunk;
  blocks_.push_back({{block.firstChunk, block.firstChunk},
                     granules_.size(),
                     static_cast<std::uint32_t>(entries_.size()),
                     isOneChunk});
  nextGranule_ = isOneChunk ? block.end : block.firstChunk;
}

void ChunkTable::finish() {
  if (hasOverflowed_ || blocks_.empty()) return;
  bounds_ = {blocks_.front().start, blocks_.back().end};
  for (std::uint32_t index = 0; index < blocks_.size(); ++index) {
    if (!blocks_[index].isOneChunk) likelyBlocks_[hintFor(blocks_[index].start)] = index;
  }
}

ChunkId ChunkTable::findInBlocks(Address pointer) const {
  const Block* block = &blocks_[likelyBlocks_[hintFor(pointer)]];
  if (!block->contains(pointer)) {
    block = &*std::ranges::upper_bound(blocks_, pointer, {}, &Block::end);
    if (pointer < block->start) return kNone<ChunkId>;
  }
  std::size_t index = block->isOneChunk
                          ? block->firstChunk
                          : granules_[block->firstGranule + (pointer - block->start) / kGranule];
  while (startOf(index + 1) <= pointer) ++index;
  const auto id = makeId<ChunkId>(index);
  const bool isInside = pointer - startOf(index) >= glibc::kChunkHeader;
  return isInside && stateOf(id) >= ChunkState::Unreached ? id : kNone<ChunkId>;
}

}  // namespace gcdump::native
