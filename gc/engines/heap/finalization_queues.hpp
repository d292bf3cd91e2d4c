// The objects that have a finalizer yet to run: those still alive, and those that are ready.
#pragma once

#include <array>
#include <deque>
#include <mutex>
#include <vector>

#include "gc/engines/common/object.hpp"

namespace gcdump::engines {

class FinalizationQueues {
 public:
  /// Returns false when memory has run out.
  bool add(Ref object, unsigned generation) try {
    const std::lock_guard lock(mutex_);
    registered_[generation].push_back(object);
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }

  /// Critical finalizers come after all others. Returns null when none is ready.
  Ref takeReady() {
    const std::lock_guard lock(mutex_);
    std::deque<Ref>& queue = ordinary_.empty() ? critical_ : ordinary_;
    if (queue.empty()) return nullptr;
    Ref object = queue.front();
    queue.pop_front();
    --readyCount_;
    return object;
  }
  std::size_t readyCount() const { return readyCount_; }

  // The runtime must be suspended for the rest.

  std::vector<Ref>& registered(unsigned generation) { return registered_[generation]; }
  void makeReady(Ref object) {
    (typeSlot(object)->has(Type::kHasCriticalFinalizer) ? critical_ : ordinary_).push_back(object);
    ++readyCount_;
  }

  /// Calls `visit(Ref& object)`.
  template <class Visit>
  void forEachReady(Visit&& visit) {
    for (std::deque<Ref>* queue : {&ordinary_, &critical_})
      std::for_each(queue->begin(), queue->end(), visit);
  }
  template <class Visit>
  void forEachRegistered(Visit&& visit) {
    for (std::vector<Ref>& list : registered_) std::for_each(list.begin(), list.end(), visit);
  }

 private:
  std::mutex mutex_;
  std::array<std::vector<Ref>, kOldest + 1> registered_;
  std::deque<Ref> ordinary_;
  std::deque<Ref> critical_;
  std::atomic<std::size_t> readyCount_ = 0;
};

}  // namespace gcdump::engines
