// The walk's first pass: where objects start, and what must be read from them besides references.
#pragma once

#include <set>

#include "dumpfmt/capture/heap_layout.hpp"
#include "dumpfmt/capture/native_pointers.hpp"
#include "dumpfmt/capture/object_index.hpp"
#include "dumpfmt/capture/shapes.hpp"

namespace gcdump {

/// What one range of the heap holds. Objects are numbered from 0 within it.
struct RangeFindings {
  std::uint64_t objectCount = 0;
  /// Bytes in which no object could be made out, and where the first of them lies.
  std::uint64_t damagedBytes = 0;
  Address firstDamage{};

  std::array<SparseColumn<std::uint32_t>, kFieldFactNames.size()> facts;
  SparseColumn<std::uint64_t> stringHashes;
  SparseColumn<Address> delegateCode;
  /// Each managed LoaderAllocator, and the scout that knows its native one.
  std::vector<std::pair<Address, Address>> loaderScouts;
  /// The MethodTables of continuations, each with the ResumeInfos that its objects have.
  std::set<std::pair<Address, Address>> resumePoints;
};

/// Marks the objects of a range in `index`. After damage it goes on from the next two sound objects in a row.
/// `contexts` must be sorted by pointer. `ownership` may be null.
RangeFindings findObjects(const Memory& memory, const MemoryRange& range,
                          std::span<const AllocationContext> contexts, ShapeCache& shapes, ObjectIndex& index,
                          native::Ownership* ownership);

}  // namespace gcdump
