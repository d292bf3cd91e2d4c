// Turns what the recorder has kept into a snapshot's History. For the child, after its heap walk.
#pragma once

#include "dumpfmt/capture/capture.hpp"
#include "gc/recorder/history/allocation_sampler.hpp"
#include "gc/recorder/history/finalization_counter.hpp"
#include "gc/recorder/history/identity_tracker.hpp"

namespace gcdump {

class HistoryExport {
 public:
  HistoryExport(Capture& capture, Snapshot& snapshot) : capture_(capture), snapshot_(snapshot) {}

  /// Without `keepsSmall`, only allocations on the large object heap.
  void add(const AllocationSampler& sampler, bool keepsSmall);
  void add(const FinalizationCounter& counter);
  void add(const IdentityTracker& tracker);
  /// Of MallocSampler.
  void addMallocSamples(const native::NativeCapture& native);

 private:
  TypeId typeOf(const TypeLandmark& type);
  FrameId frameAt(Address returnAddress, std::uint64_t call);
  std::vector<FrameId> framesOf(std::span<const Address> stack, std::span<const std::uint64_t> calls);

  Capture& capture_;
  Snapshot& snapshot_;
  std::unordered_map<Address, std::uint64_t> presentCalls_;
  FrameId unloadedFrame_ = kNone<FrameId>;
};

}  // namespace gcdump
