// The runtime's own immortal objects, such as string literals. They never refer into the heap, so an engine
// only has to know where they are.
#pragma once

#include <new>
#include <utility>

#include "gc/engines/common/object.hpp"

namespace gcdump::engines {

/// Takes no lock, so it can be read while the runtime is suspended.
class FrozenSegments {
 public:
  struct Segment {
    Ref first;
    std::atomic<Ref> end;
    Segment* next;
  };

  FrozenSegments() = default;
  FrozenSegments(const FrozenSegments&) = delete;
  FrozenSegments& operator=(const FrozenSegments&) = delete;
  ~FrozenSegments() {
    for (Segment* segment = newest_; segment != nullptr;) delete std::exchange(segment, segment->next);
  }

  /// Returns null when memory has run out.
  Segment* add(Ref first, Ref end) {
    auto* segment = new (std::nothrow) Segment{first, end, newest_};
    while (segment != nullptr && !newest_.compare_exchange_weak(segment->next, segment)) {
    }
    return segment;
  }

  /// The record stays in the list, empty, for readers that are passing it.
  static void remove(Segment& segment) { segment.end = segment.first; }

  const Segment* find(const void* address) const {
    for (const Segment* segment = newest_; segment != nullptr; segment = segment->next) {
      if (address >= segment->first && address < segment->end.load()) return segment;
    }
    return nullptr;
  }

 private:
  std::atomic<Segment*> newest_ = nullptr;
};

}  // namespace gcdump::engines
