// The breadth-first walk along references.
#pragma once

#include "dumpfmt/model/objects.hpp"

namespace gcdump {

/// Asks the processor for the references of objects further down `order`, while `position` is being worked
/// on. GCC drops calls to a function that only prefetches, unless it is inlined first.
[[gnu::always_inline]] inline void prefetchReferences(const ObjectTable& objects, const ObjectId* order,
                                                      std::size_t position, std::size_t end) {
  constexpr std::size_t kAhead = 16;
  if (position + 2 * kAhead >= end) return;
  __builtin_prefetch(objects.firstReference.data() + raw(order[position + 2 * kAhead]));
  __builtin_prefetch(objects.targets.data() + objects.firstReference[raw(order[position + kAhead])]);
}

/// Extends `queue` with every target that `admit(source, target)` accepts.
void flood(const ObjectTable& objects, Column<ObjectId>& queue, const auto& admit) {
  for (std::size_t next = 0; next < queue.size(); ++next) {
    prefetchReferences(objects, queue.data(), next, queue.size());
    const ObjectId source = queue[next];
    for (const ObjectId target : objects.targetsOf(source)) {
      if (admit(source, target)) queue.add(target);
    }
  }
}

/// With the starts themselves.
inline BitSet<ObjectId> reachableFrom(const ObjectTable& objects, std::span<const ObjectId> starts) {
  BitSet<ObjectId> reached(objects.size());
  Column<ObjectId> queue;
  for (const ObjectId start : starts) {
    if (reached.insert(start)) queue.add(start);
  }
  flood(objects, queue, [&](ObjectId /*source*/, ObjectId target) { return reached.insert(target); });
  return reached;
}

}  // namespace gcdump
