#include "gc/engines/phases/reachability.hpp"

namespace gcdump::engines {

Reachability::Reachability(Heap& heap, Closure& closure, unsigned condemned)
    : heap_(heap),
      closure_(closure),
      condemned_(condemned),
      stacks_(heap, condemned),
      blocks_(heap.handles.blocksUpTo(condemned)) {}

template <class Visit>
void Reachability::forEachHandle(std::initializer_list<HandleType> types, Visit&& visit) const {
  for (const HandleType type : types) {
    for (const auto block : blocks_[static_cast<std::size_t>(type)]) heap_.handles.forEachIn(block, visit);
  }
}

void Reachability::keepRoots() {
  pinned_ = stacks_.pinned();
  forEachHandle({HandleType::Pinned, HandleType::AsyncPinned}, [&](Ref*, Ref object) {
    if (heap_.generationOf(object) <= condemned_) pinned_.push_back(object);
  });
  for (Ref object : pinned_) closure_.pin(object);

  for (Ref object : stacks_.movable()) closure_.keep(object);
  heap_.finalization.forEachReady([&](Ref object) { closure_.keep(object); });
  forEachHandle({HandleType::Strong, HandleType::SizedRef}, [&](Ref*, Ref object) { closure_.keep(object); });
  forEachHandle({HandleType::RefCounted}, [&](Ref*, Ref object) {
    if (!closure_.isLive(object) && heap_.runtime.isRefCountedHandleStrong(toObject(object))) {
      closure_.keep(object);
    }
  });
}

void Reachability::resolve() {
  forEachHandle({HandleType::Dependent}, [&](Ref* handle, Ref key) {
    if (Ref value = heap_.handles.extraOf(handle)) waitingDependents_.emplace_back(key, value);
  });
  keepDependents();
  gcapi::ScanContext scan;
  heap_.runtime.afterRootScan(static_cast<int>(condemned_), kOldest, &scan);
  clearDead({HandleType::WeakShort, HandleType::WeakNativeCom});

  queueFinalizers();
  keepDependents();
  clearDead({HandleType::WeakLong, HandleType::RefCounted, HandleType::Dependent,
             HandleType::WeakInteriorPointer, HandleType::CrossReference, HandleType::Variable});
  relocateSyncBlocks([&](Ref object) { return closure_.isLive(object) ? closure_.current(object) : nullptr; },
                     true);
}

/// A value can make another handle's key live, so this goes round until nothing changes.
void Reachability::keepDependents() {
  for (bool hasChanged = true; hasChanged;) {
    closure_.drain();
    hasChanged = std::erase_if(waitingDependents_, [&](const std::pair<Ref, Ref>& handle) {
                   if (!closure_.isLive(handle.first)) return false;
                   closure_.keep(handle.second);
                   return true;
                 }) != 0;
    // A chain that runs against the order of the handles then takes two rounds, and not one for each link.
    std::reverse(waitingDependents_.begin(), waitingDependents_.end());
  }
}

void Reachability::clearDead(std::initializer_list<HandleType> types) {
  forEachHandle(types, [&](Ref* handle, Ref object) {
    if (closure_.isLive(object)) return;
    HandleTable::replace(handle, object, nullptr);
    if (heap_.handles.typeOf(handle) == HandleType::Dependent)
      storeShared(heap_.handles.extraOf(handle), nullptr);
  });
}

void Reachability::queueFinalizers() {
  // All are judged before any is revived, so that those which hold each other are finalized together.
  std::vector<Ref> revived;
  for (unsigned generation = 0; generation <= condemned_; ++generation) {
    std::erase_if(heap_.finalization.registered(generation), [&](Ref object) {
      if (closure_.isLive(object)) return false;
      if (!heap_.runtime.finalizeEagerly(toObject(object)) && !exchangeSuppressed(object, false)) {
        heap_.finalization.makeReady(object);
        revived.push_back(object);
      }
      return true;
    });
  }
  heap_.runtime.reportReadyFinalizers(nullptr);
  for (Ref object : revived) closure_.keep(object);
}

void Reachability::relocateSyncBlocks(const std::function<Ref(Ref)>& destinationOf, bool isMarking) {
  const auto onSlot = [](gcapi::Object** slot, std::uintptr_t*, std::uintptr_t, std::uintptr_t function) {
    if (*slot == nullptr) return;
    *slot = toObject((*reinterpret_cast<const std::function<Ref(Ref)>*>(function))(toRef(*slot)));
  };
  gcapi::ScanContext scan{.isMarking = isMarking};
  heap_.runtime.scanSyncBlocks(onSlot, addressOf(&scan), addressOf(&destinationOf));
}

void Reachability::relocate(const std::function<Ref(Ref)>& destinationOf) {
  stacks_.relocate(destinationOf);
  for (const auto& blocks : blocks_) {
    for (const auto block : blocks) relocateHandles(block, destinationOf);
  }

  FinalizationQueues& queues = heap_.finalization;
  queues.forEachReady([&](Ref& object) { object = destinationOf(object); });
  for (unsigned generation = condemned_ + 1; generation-- > 0;) {
    std::vector<Ref>& list = queues.registered(generation);
    std::transform(list.begin(), list.end(), list.begin(), destinationOf);
    if (generation == kOldest) continue;
    queues.registered(generation + 1)
        .insert(queues.registered(generation + 1).end(), list.begin(), list.end());
    list.clear();
  }
}

void Reachability::relocateHandles(HandleTable::Block block,
                                   const std::function<Ref(Ref)>& destinationOf) const {
  const HandleTable& handles = heap_.handles;
  const HandleType type = handles.typeOf(block);
  unsigned youngest = kOldest;
  const auto relocated = [&](Ref object) {
    youngest = std::min(youngest, heap_.map.stateOf(object).generation());
    return destinationOf(object);
  };
  handles.forEachIn(block, [&](Ref* handle, Ref object) {
    Ref destination = relocated(object);
    Ref extra = handles.extraOf(handle);
    if (type == HandleType::Dependent && extra != nullptr) {
      HandleTable::replace(&handles.extraOf(handle), extra, relocated(extra));
    } else if (type == HandleType::WeakInteriorPointer && extra != nullptr) {
      *reinterpret_cast<std::byte**>(extra) += destination - object;
    }
    HandleTable::replace(handle, object, destination);
  });
  storeShared(handles.youngest(block), youngest);
}

}  // namespace gcdump::engines
