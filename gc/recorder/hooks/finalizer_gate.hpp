// The recorder's hold on the finalizer thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "gc/interface/interface.hpp"

namespace gcdump {

/// Finalizers unload types and code, whose memory a forked child shares until it has made its own copy.
class FinalizerGate {
 public:
  struct Opener {
    void operator()(FinalizerGate* gate) const {
      gate->isClosed_ = false;
      gate->isClosed_.notify_all();
    }
  };
  /// No finalizer starts until this is reset or destroyed.
  using Hold = std::unique_ptr<FinalizerGate, Opener>;

  Hold close() {
    isClosed_ = true;
    return Hold(this);
  }

  /// For the finalizer thread: waits for the gate to open, then takes its next object with `dequeue`.
  template <class Dequeue>
  gcapi::Object* pass(gcapi::ExecutionEngine& runtime, Dequeue&& dequeue) {
    isBusy_.store(true, std::memory_order_release);
    while (isClosed_) {
      // In cooperative mode the wait would stall every collection.
      const bool wasCooperative = runtime.enterPreemptiveMode();
      isClosed_.wait(true);
      if (wasCooperative) runtime.enterCooperativeMode();
    }
    gcapi::Object* object = dequeue();
    // Only this thread writes these, so they need no locked instruction.
    if (object != nullptr) passed_.store(passed_ + 1, std::memory_order_release);
    isBusy_.store(object != nullptr, std::memory_order_release);
    return object;
  }

  /// Whether the finalizer thread is working through its queue.
  bool isBusy() const { return isBusy_; }
  /// How many objects it has taken.
  std::uint64_t passed() const { return passed_; }

 private:
  std::atomic<bool> isClosed_ = false;
  std::atomic<bool> isBusy_ = false;
  std::atomic<std::uint64_t> passed_ = 0;
};

}  // namespace gcdump
