// Steps from chunk to chunk through glibc's heaps.
#pragma once

#include "dumpfmt/native/chunk_table.hpp"
#include "dumpfmt/native/residency.hpp"

namespace gcdump::native {

struct WalkSums {
  /// Sizes, as mallinfo2 counts them: the arenas' own headers are in use.
  std::uint64_t usedBytes = 0;
  std::uint64_t freeBytes = 0;
  /// Of the blocks' resident bytes, those that are free and those behind damage.
  std::uint64_t residentFree = 0;
  std::uint64_t residentUnread = 0;
  bool isPartial = false;
};

/// Fills `table`. The sums hold even if that overflows. It allocates nothing, so it can walk its own process.
/// A heap is left at its first damaged chunk.
WalkSums walkChunks(const ProcessMemory& memory, const MallocBlocks& found, const Residency& residency,
                    ChunkTable& table);

}  // namespace gcdump::native
