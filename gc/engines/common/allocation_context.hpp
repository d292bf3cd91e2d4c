// A thread's allocation context. Its limit stops kMinObjectSize short of its slice's end, so that a free
// object always fits in what is left.
#pragma once

#include "gc/engines/common/object.hpp"

namespace gcdump::engines {

using gcapi::AllocationContext;

/// Null for a context that has no slice.
inline Ref sliceEnd(const AllocationContext& context) {
  return context.limit == nullptr ? nullptr : context.limit + kMinObjectSize;
}

/// Returns null if the object does not fit.
inline Ref bumpAllocate(AllocationContext& context, std::size_t size) {
  if (size > static_cast<std::size_t>(context.limit - context.pointer)) return nullptr;
  context.pointer += size;
  return context.pointer - size;
}

/// Makes the rest of the slice walkable and takes it from the context. Returns the bytes that were counted
/// as allocated and never used.
inline std::size_t closeSlice(AllocationContext& context, const Type* freeType) {
  if (context.pointer == nullptr) return 0;
  const std::ptrdiff_t unused = context.limit - context.pointer;
  fillGap(context.pointer, sliceEnd(context), freeType);
  context.smallBytes -= unused;
  context.pointer = context.limit = nullptr;
  return unused;
}

/// Gives the context `[first, end)`, joined to its present slice if that ends at `first`. Returns the change
/// in the bytes that count as allocated.
inline std::ptrdiff_t openSlice(AllocationContext& context, Ref first, Ref end, const Type* freeType) {
  const std::int64_t before = context.smallBytes;
  if (sliceEnd(context) != first) {
    closeSlice(context, freeType);
    context.pointer = context.limit = first;
  }
  context.smallBytes += end - kMinObjectSize - context.limit;
  context.limit = end - kMinObjectSize;
  ++context.refillCount;
  return context.smallBytes - before;
}

/// The runtime must be suspended.
template <class Visit>
void forEachContext(gcapi::ExecutionEngine& runtime, Visit visit) {
  runtime.visitAllocationContexts(
      [](AllocationContext* context, void* state) { (*static_cast<Visit*>(state))(*context); }, &visit);
}

}  // namespace gcdump::engines
