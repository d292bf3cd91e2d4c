// What a thread must hold before it waits for a collection, or runs one.
#pragma once

#include <utility>

#include "gc/engines/generational/journal.hpp"

namespace gcdump::engines {

/// Lets the runtime be suspended without this thread. Objects may move meanwhile.
class PreemptiveScope {
 public:
  explicit PreemptiveScope(gcapi::ExecutionEngine& runtime)
      : runtime_(runtime), wasCooperative_(runtime.enterPreemptiveMode()) {}
  PreemptiveScope(const PreemptiveScope&) = delete;
  PreemptiveScope& operator=(const PreemptiveScope&) = delete;
  ~PreemptiveScope() {
    if (wasCooperative_) runtime_.enterCooperativeMode();
  }

 private:
  gcapi::ExecutionEngine& runtime_;
  bool wasCooperative_;
};

/// Stops the program, and takes the threads' slices from them.
class Pause {
 public:
  Pause(Heap& heap, Journal& journal) : heap_(heap), journal_(journal) {
    heap.runtime.suspend(gcapi::SuspendReason::Collection);
    heap.nursery.closeSlices(heap.runtime);
  }
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause() {
    heap_.runtime.restart(true);
    heap_.runtime.wakeFinalizer(heap_.finalization.readyCount() != 0);
  }

  /// Books the time since the last lap as a pause, and returns it.
  Clock::duration lap() {
    const Clock::time_point now = Clock::now();
    const Clock::duration time = now - std::exchange(lapStart_, now);
    journal_.addPause(time);
    return time;
  }

 private:
  Heap& heap_;
  Journal& journal_;
  Clock::time_point lapStart_ = Clock::now();
};

}  // namespace gcdump::engines
