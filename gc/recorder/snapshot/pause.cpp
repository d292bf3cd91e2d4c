#include "gc/recorder/snapshot/pause.hpp"

#include <utility>

namespace gcdump {

Pause::Pause(const RunningEngine& engine, Layer* layer, Deadline deadline)
    : runtime_(engine.runtime), layer_(layer) {
  constexpr int kWaitMilliseconds = 50;
  gcapi::Collector& collector = engine.collector;
  while (!hasPassed(deadline)) {
    if (collector.isBackgroundCollectionRunning()) {
      collector.waitForBackgroundCollectionUpTo(kWaitMilliseconds);
      continue;
    }
    start_ = std::chrono::steady_clock::now();
    layer_ != nullptr ? layer_->suspend() : runtime_.suspend(gcapi::SuspendReason::Preparation);
    isSuspended_ = true;
    if (!collector.isBackgroundCollectionRunning()) return;
    end();
  }
  throw Error("a background collection ran until the time limit");
}

std::chrono::microseconds Pause::length() const {
  return std::chrono::ceil<std::chrono::microseconds>(std::chrono::steady_clock::now() - start_);
}

std::chrono::microseconds Pause::end() {
  // Taken first, since on a busy machine the threads that wake up take this one's core.
  const std::chrono::microseconds whole = length();
  if (std::exchange(isSuspended_, false)) layer_ != nullptr ? layer_->restart() : runtime_.restart(false);
  return whole;
}

}  // namespace gcdump
