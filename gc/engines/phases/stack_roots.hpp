// The references in the threads' stacks, registers and thread statics.
#pragma once

#include <functional>

#include "gc/engines/heap/heap.hpp"

namespace gcdump::engines {

/// Calls `visit(Ref* slot, flags)` for each root that is not null. A slot is valid only during the call.
template <class Visit>
void forEachStackRoot(gcapi::ExecutionEngine& runtime, unsigned condemned, bool isMarking, Visit&& visit) {
  struct Scan : gcapi::ScanContext {
    std::remove_reference_t<Visit>* visit;
  };
  Scan scan{{.isMarking = isMarking}, &visit};
  const auto onRoot = [](gcapi::Object** slot, gcapi::ScanContext* context, std::uint32_t flags) {
    if (*slot != nullptr) (*static_cast<Scan*>(context)->visit)(reinterpret_cast<Ref*>(slot), flags);
  };
  runtime.scanRoots(onRoot, static_cast<int>(condemned), kOldest, &scan);
}

/// Reads the roots before anything is marked or moved, while interior pointers can still be resolved.
class StackRoots {
 public:
  StackRoots(Heap& heap, unsigned condemned);

  const std::vector<Ref>& pinned() const { return pinned_; }
  const std::vector<Ref>& movable() const { return movable_; }

  /// Walks the stacks a second time, unless none of the objects has moved.
  void relocate(const std::function<Ref(Ref)>& destinationOf);

 private:
  Heap& heap_;
  unsigned condemned_;
  std::vector<Ref> pinned_;
  std::vector<Ref> movable_;
  std::vector<std::pair<std::byte*, Ref>> interiors_;  ///< Each pointer with its object.
};

}  // namespace gcdump::engines
