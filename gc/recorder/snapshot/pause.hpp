// The part of a snapshot during which the program stands still.
#pragma once

#include "gc/recorder/hooks/layer.hpp"
#include "gc/system/host.hpp"

namespace gcdump {

/// Keeps managed code suspended, between collections, for as long as it lives.
class Pause {
 public:
  /// Waits out background collections, which leave the heap unfit to walk. Throws at the deadline.
  Pause(Layer& layer, Deadline deadline) : Pause(layer.engine, &layer, deadline) {}
  /// The same for an engine that has no layer yet.
  Pause(const RunningEngine& engine, Deadline deadline) : Pause(engine, nullptr, deadline) {}
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause() { end(); }

  std::chrono::microseconds length() const;
  /// Lets the program go on. Returns for how long it stood still.
  std::chrono::microseconds end();

 private:
  Pause(const RunningEngine& engine, Layer* layer, Deadline deadline);

  gcapi::ExecutionEngine& runtime_;
  Layer* layer_;
  std::chrono::steady_clock::time_point start_;
  bool isSuspended_ = false;
};

}  // namespace gcdump
