#include "gc/engines/phases/stack_roots.hpp"

namespace gcdump::engines {

StackRoots::StackRoots(Heap& heap, unsigned condemned) : heap_(heap), condemned_(condemned) {
  forEachStackRoot(heap.runtime, condemned, true, [&](Ref* slot, std::uint32_t flags) {
    Ref object = *slot;
    if (!heap.arena.contains(object) || heap.generationOf(object) > condemned) return;
    if ((flags & gcapi::kInteriorRoot) != 0) {
      object = heap.objectAround(*slot);
      if (object == nullptr) return;
      interiors_.emplace_back(*slot, object);
    }
    ((flags & gcapi::kPinnedRoot) != 0 ? pinned_ : movable_).push_back(object);
  });
}

void StackRoots::relocate(const std::function<Ref(Ref)>& destinationOf) {
  if (std::all_of(movable_.begin(), movable_.end(),
                  [&](Ref object) { return destinationOf(object) == object; })) {
    return;
  }
  std::sort(interiors_.begin(), interiors_.end());
  forEachStackRoot(heap_.runtime, condemned_, false, [&](Ref* slot, std::uint32_t flags) {
    Ref object = *slot;
    if ((flags & gcapi::kInteriorRoot) != 0) {
      const auto found = std::lower_bound(interiors_.begin(), interiors_.end(), std::pair(*slot, Ref{}));
      if (found == interiors_.end() || found->first != *slot) return;
      object = found->second;
    }
    *slot += destinationOf(object) - object;
  });
}

}  // namespace gcdump::engines
