#include "gc/recorder/snapshot/pause.hpp"

#include <utility>

#include "gc/interface/gathered.hpp"

namespace gcdump {

Pause::Pause(Layer& layer, Deadline deadline) : layer_(layer) {
  constexpr int kWaitMilliseconds = 50;
  gcapi::Collector& collector = layer.engine.collector;
  while (!hasPassed(deadline)) {
    if (collector.isBackgroundCollectionRunning()) {
      collector.waitForBackgroundCollectionUpTo(kWaitMilliseconds);
      continue;
    }
    start_ = std::chrono::steady_clock::now();
    layer.suspend();
    isSuspended_ = true;
    if (!collector.isBackgroundCollectionRunning()) return;
    end();
  }
  throw Error("a background collection ran until the time limit");
}

HeapLayout Pause::layoutOfAllocation() const {
  Gathered<AllocationContext> contexts;
  layer_.engine.runtime.visitAllocationContexts(
      [](gcapi::AllocationContext* context, void* state) {
        if (context->pointer == nullptr) return;
        static_cast<decltype(contexts)*>(state)->add(
            {toAddress(context->pointer), toAddress(context->limit)});
      },
      &contexts);
  return {.regions = layer_.frozenSegments.regions(), .allocationContexts = contexts.take()};
}

HeapLayout Pause::layoutOfThreads() const {
  HeapLayout layout = layoutOfAllocation();
  layout.stackRoots = layer_.scanStacks();
  return layout;
}

std::chrono::microseconds Pause::length() const {
  return std::chrono::ceil<std::chrono::microseconds>(std::chrono::steady_clock::now() - start_);
}

std::chrono::microseconds Pause::end() {
  // Taken first, since on a busy machine the threads that wake up take this one's core.
  const std::chrono::microseconds whole = length();
  if (std::exchange(isSuspended_, false)) layer_.restart();
  return whole;
}

}  // namespace gcdump
