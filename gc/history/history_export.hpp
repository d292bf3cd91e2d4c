// Turns what the recorder has kept into a snapshot's History. For the child, after its heap walk.
#pragma once

#include "dumpfmt/capture/capture.hpp"
#include "gc/history/allocation_sampler.hpp"
#include "gc/history/finalization_counter.hpp"
#include "gc/history/identity_tracker.hpp"

namespace gcdump {

class HistoryExport {
 public:
  HistoryExport(const Memory& memory, Capture& capture, Snapshot& snapshot)
      : memory_(memory), capture_(capture), snapshot_(snapshot) {}

  void add(const AllocationSampler& sampler);
  void add(const FinalizationCounter& counter);
  void add(const IdentityTracker& tracker);

 private:
  TypeId typeOf(const TypeLandmark& type);
  std::vector<FrameId> framesOf(const SiteTable::Site& site);

  const Memory& memory_;
  Capture& capture_;
  Snapshot& snapshot_;
  std::unordered_map<Address, FrameId> frames_;
  FrameId unloadedFrame_ = kNone<FrameId>;
};

}  // namespace gcdump
