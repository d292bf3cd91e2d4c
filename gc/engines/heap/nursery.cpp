#include "gc/engines/heap/nursery.hpp"

namespace gcdump::engines {

std::size_t Nursery::sliceFor(const AllocationContext& context, std::size_t size) const {
  // Only a thread that allocates a lot between collections gets larger slices, and none outgrows the L1
  // cache.
  constexpr int kBusyRefills = 16;
  const std::size_t wanted = context.refillCount < kBusyRefills ? 8 * kKiB : 32 * kKiB;
  return std::max(size + kMinObjectSize, std::min(wanted, largestSlice_));
}

Ref Nursery::allocate(AllocationContext& context, std::size_t size, const Type* freeType) {
  std::unique_lock lock(mutex_);
  if (region_ == nullptr || region_->top + size + kMinObjectSize > region_->end()) {
    region_ = space_.takeForNursery();
    if (region_ == nullptr) return nullptr;
  }
  Ref first = region_->top;
  Ref end = std::min(first + sliceFor(context, size), region_->end());
  region_->top = end;
  const bool isZeroed = region_->isZeroed;
  const bool isFirst = first == region_->first;
  totalBytes_ += openSlice(context, first, end, freeType);
  map_.marks.set(context.pointer);
  lock.unlock();

  if (isZeroed && isFirst) populatePages(first - kHeaderSize, kRegionSize);
  if (!isZeroed) std::memset(first - kHeaderSize, 0, end - first);
  return bumpAllocate(context, size);
}

void Nursery::closeSlices(gcapi::ExecutionEngine& runtime) {
  const auto* freeType = reinterpret_cast<const Type*>(runtime.freeMethodTable());
  forEachContext(runtime, [&](AllocationContext& context) {
    totalBytes_ -= closeSlice(context, freeType);
    context.refillCount = 0;
  });
}

void Nursery::reset() {
  region_ = nullptr;
  totalAtReset_ = totalBytes_.load();
}

}  // namespace gcdump::engines
