// The part of a snapshot during which the program stands still.
#pragma once

#include "gc/recorder/hooks/layer.hpp"
#include "gc/system/host.hpp"

namespace gcdump {

/// Keeps managed code suspended, between collections, for as long as it lives.
class Pause {
 public:
  /// Waits out background collections, which leave the heap unfit to walk. Throws at the deadline.
  Pause(Layer& layer, Deadline deadline);
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause() { end(); }

  /// Allocation contexts and frozen segments.
  HeapLayout layoutOfAllocation() const;
  /// What a child could not find out: those, and stack roots.
  HeapLayout layoutOfThreads() const;

  std::chrono::microseconds length() const;
  /// Lets the program go on. Returns for how long it stood still.
  std::chrono::microseconds end();

 private:
  Layer& layer_;
  std::chrono::steady_clock::time_point start_;
  bool isSuspended_ = false;
};

}  // namespace gcdump
