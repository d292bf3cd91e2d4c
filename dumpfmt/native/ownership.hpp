// What leads to each chunk. Any word that points into a chunk counts, whatever its type.
#pragma once

#include "dumpfmt/capture/object_index.hpp"
#include "dumpfmt/native/chunk_table.hpp"

namespace gcdump::native {

/// Why an object that points at a chunk is likely to be its owner. The others may be garbage that still has
/// the address, and whether they are alive is not known here.
struct Claim {
  bool isVoid = false;
  bool isDisposed = false;
  bool hasFinalizer = false;
  /// Of an array. The arrays that a list has outgrown are shorter than the one that it uses.
  std::uint32_t length = 0;
};

/// Its steps run in this order. Every argument must outlive it.
class Ownership {
 public:
  /// Notes what the libraries and the stacks point at. In a forked child, that must come before any thread
  /// is started, which takes over a stack and frees what hung from it.
  Ownership(const ProcessMemory& memory, const Zones& zones, ChunkTable& table, Address recorder);

  const ProcessMemory& memory() const { return memory_; }
  /// For each word of each object, from any number of threads. `claim` is called only where it is needed.
  template <class MakeClaim>
  void objectPointsAt(Address object, Address word, const MakeClaim& claim) {
    if (const ChunkId chunk = table_.find(word); isSome(chunk)) offer(chunk, object, word, claim());
  }

  /// Follows pointers from chunk to chunk. Fills the owners, the lost chunks, and their part of the totals.
  void settle(const ObjectIndex& objects, std::uint64_t objectCount, NativeMemory& native);

  Reach reachOf(ChunkId chunk) const;
  /// kNone unless an object leads to it.
  ObjectId ownerOf(ChunkId chunk) const {
    return table_.stateOf(chunk) == ChunkState::Owned ? makeId<ObjectId>(claims_[chunk]) : kNone<ObjectId>;
  }

 private:
  /// Which pointers a flood follows. The others only leave a hint.
  enum class Depth : bool { Shallow, Any };

  template <class Visit>
  void visitPointees(ChunkId chunk, const Visit& visit) const;
  void noteStacks(const Zones& zones);
  void noteGlobals(const Zones& zones);
  /// Such a word is often left over from a time when smaller chunks lay there.
  bool isDeepIn(ChunkId chunk, Address word) const;
  void offer(ChunkId chunk, Address object, Address word, const Claim& claim);
  /// Gives the chunk, and all that it leads to and that has no place yet, to a library or to its claimant.
  void flood(ChunkId first, ChunkState state, Depth depth = Depth::Any);
  void floodFrom(ChunkId first, ChunkState state, Depth depth);
  void listOwners(const ObjectIndex& objects, std::uint64_t objectCount, NativeMemory& native);
  void sumTheRest(NativeMemory& native) const;

  const ProcessMemory& memory_;
  ChunkTable& table_;
  ChunkId recorder_;
  /// The best claim to each chunk, as a rank above the object's address. In the end, its owner's id.
  Column<std::uint64_t, ChunkId> claims_;
  Column<ChunkId> pending_;
};

}  // namespace gcdump::native
