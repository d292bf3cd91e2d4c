// From a stopped process's memory to Snapshot::native, for the recorder and for cores alike.
#pragma once

#include "dumpfmt/model/snapshot.hpp"
#include "dumpfmt/native/glibc_walk.hpp"
#include "dumpfmt/native/ownership.hpp"

namespace gcdump::native {

struct NativeSource {
  const Memory& memory;
  std::span<const Mapping> mappings;  ///< Ascending.
  /// Set where `memory` is the calling process's own. Otherwise it is a core's.
  const PageMap* pages = nullptr;
  /// Without it, areas have their committed sizes.
  const Residency* residency = nullptr;
  /// The memory that may go into the search for owners. Where that is too little, there are only areas.
  std::uint64_t budget = UINT64_MAX;
  /// An address in the chunk from which all that a recorder keeps hangs.
  Address recorder{};
  /// Only the chunks of glibc's malloc are read.
  Libc libc = Libc::Glibc;
};

/// Make it before the heap is walked, and pass it in CaptureOptions. A process that reads itself must have
/// one thread, and from then on free nothing large that it has allocated before.
class NativeCapture {
 public:
  /// Fills the areas. The source's memory and pages must outlive it, and so must `snapshot`.
  NativeCapture(const NativeSource& source, const HeapLayout& layout, Snapshot& snapshot);
  NativeCapture(const NativeCapture&) = delete;
  NativeCapture& operator=(const NativeCapture&) = delete;

  /// Null where no owners are searched for.
  Ownership* ownership() { return ownership_ ? &*ownership_ : nullptr; }
  /// How much of the budget that takes.
  std::uint64_t bytesTaken() const { return table_ ? table_->ids().size() * ChunkTable::kBytesPerChunk : 0; }
  /// Once every object has been shown to `ownership`, fills all the rest but the samples. It reads no object,
  /// and of the snapshot writes only `native` and the facts.
  void settle(const ObjectIndex& objects, std::uint64_t objectCount);

  struct Holder {
    Reach reach = Reach::Nothing;
    ObjectId object = kNone<ObjectId>;
  };
  /// After that: what leads to an allocation. Nothing unless a chunk in use has its address and size.
  std::optional<Holder> holderOf(Address allocation, std::uint64_t size) const;

 private:
  void sumAreas(const Residency& residency, const WalkSums& sums, bool isGlibc);

  Snapshot& snapshot_;
  ProcessMemory memory_;
  Zones zones_;
  MallocBlocks blocks_;
  Residency committed_;
  std::optional<ChunkTable> table_;
  std::optional<Ownership> ownership_;
};

}  // namespace gcdump::native
