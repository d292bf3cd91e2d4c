// Decides what lives, in the order that gives handles and finalizers their meaning.
#pragma once

#include "gc/engines/phases/closure.hpp"
#include "gc/engines/phases/stack_roots.hpp"

namespace gcdump::engines {

class Reachability {
 public:
  /// Reads the roots, so it comes before the marks are cleared.
  Reachability(Heap& heap, Closure& closure, unsigned condemned);

  /// Pins and keeps what the stacks, the strong handles and the ready finalizers hold, without draining.
  void keepRoots();
  /// Completes the closure, revives dead objects that have a finalizer to run, and clears the weak references
  /// to the dead. The sync blocks are left pointing where the closure has the objects.
  void resolve();
  /// Points the stacks, the handles and the finalization queues at the survivors' final addresses, and ages
  /// them by a generation.
  void relocate(const std::function<Ref(Ref)>& destinationOf);
  /// For objects that move once more after the closure. Null from `destinationOf` frees the block.
  void relocateSyncBlocks(const std::function<Ref(Ref)>& destinationOf, bool isMarking = false);

  const std::vector<Ref>& pinned() const { return pinned_; }

 private:
  template <class Visit>
  void forEachHandle(std::initializer_list<HandleType> types, Visit&& visit) const;
  void keepDependents();
  void clearDead(std::initializer_list<HandleType> types);
  void queueFinalizers();
  void relocateHandles(HandleTable::Block block, const std::function<Ref(Ref)>& destinationOf) const;

  Heap& heap_;
  Closure& closure_;
  unsigned condemned_;
  StackRoots stacks_;
  HandleTable::BlocksByType blocks_;
  std::vector<Ref> pinned_;
  /// The dependent handles whose key has not been found alive yet.
  std::vector<std::pair<Ref, Ref>> waitingDependents_;
};

}  // namespace gcdump::engines
