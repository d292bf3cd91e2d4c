// Hands out gen0 to the program's threads, a zeroed slice at a time.
#pragma once

#include "gc/engines/common/allocation_context.hpp"
#include "gc/engines/heap/region_space.hpp"

namespace gcdump::engines {

class Nursery {
 public:
  Nursery(HeapMap& map, RegionSpace& space, std::size_t largestSlice)
      : map_(map), space_(space), largestSlice_(alignUp(largestSlice, kWord)) {}

  /// How much of gen0 the context will take to allocate an object that does not fit in its slice.
  std::size_t sliceFor(const AllocationContext& context, std::size_t size) const;
  /// Refills the context and allocates in it. Returns null at the hard limit.
  Ref allocate(AllocationContext& context, std::size_t size, const Type* freeType);

  /// Takes every thread's slice back, which makes gen0 walkable. The runtime must be suspended.
  void closeSlices(gcapi::ExecutionEngine& runtime);
  /// For when a collection has taken the regions.
  void reset();

  std::size_t bytesSinceReset() const { return totalBytes_ - totalAtReset_; }
  std::uint64_t totalBytes() const { return totalBytes_; }

 private:
  HeapMap& map_;
  RegionSpace& space_;
  std::size_t largestSlice_;
  std::mutex mutex_;
  Region* region_ = nullptr;
  std::atomic<std::uint64_t> totalBytes_ = 0;
  std::atomic<std::uint64_t> totalAtReset_ = 0;
};

}  // namespace gcdump::engines
