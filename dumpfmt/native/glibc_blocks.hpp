// Finds the memory that glibc's malloc has from the system, without symbols.
#pragma once

#include "dumpfmt/native/zones.hpp"

namespace gcdump::native {

struct MallocBlock : Extent {
  enum class Kind : std::uint8_t { MainHeap, OtherHeap, MappedChunk };

  Kind kind = Kind::MappedChunk;
  Address firstChunk{};
  Address arena{};  ///< Null for a mapped chunk, and where a core lacks the main arena.
};

struct MallocBlocks {
  std::vector<MallocBlock> blocks;  ///< Ascending and disjoint.
  std::vector<Address> arenas;      ///< Those that can be read.
  bool hasMainHeap = false;
  /// The arenas speak of memory that was not found.
  bool isPartial = false;

  std::uint64_t heapBytes() const;
};

/// Claims the heaps as Area::MallocInUse, and then the stacks, which must be known before mapped chunks can
/// be searched for.
MallocBlocks findMallocBlocks(const ProcessMemory& memory, Zones& zones);

/// Where a heap ends at this moment. The caller's own allocations may have moved that since it was found.
Address presentEndOf(const ProcessMemory& memory, const MallocBlock& heap);

}  // namespace gcdump::native
