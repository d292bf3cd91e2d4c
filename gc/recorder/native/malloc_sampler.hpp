// Which managed code has called malloc and its kin, and when: a sample by bytes of what is not freed yet.
#pragma once

#include <functional>

#include "gc/interface/interface.hpp"
#include "gc/recorder/native/sample_table.hpp"

namespace gcdump {

/// Hooks are plain functions, so all of this is the process's.
class MallocSampler {
 public:
  /// It does nothing if it is sampling already, beside another allocator, or with a runtime whose stacks it
  /// cannot read. `now` must not wait or throw, and is called on any thread until the process ends.
  static void start(gcapi::ExecutionEngine& runtime, Address contractDescriptor, std::function<Moment()> now);
  /// Takes the hooks out, and forgets the samples.
  static void stop();

  /// Null unless it is sampling.
  static const SampleTable* samples();
  static std::uint64_t heldBytes();
  /// Stops sampling for good, and gives the memory back at once. For any thread.
  static void giveUp();
  static bool hasGivenUp();
};

}  // namespace gcdump
