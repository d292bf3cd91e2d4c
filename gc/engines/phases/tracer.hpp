// Finds the live objects of the condemned regions, in one pass that also evacuates.
#pragma once

#include "gc/engines/phases/closure.hpp"
#include "gc/engines/phases/trace_worker.hpp"

namespace gcdump::engines {

/// The RegionStates say what to do: an object in an evacuating region is copied to the next generation
/// unless it is pinned, and one in any other condemned region is marked where it is.
class Tracer final : public Closure {
 public:
  Tracer(Heap& heap, WorkerGang& gang);

  void begin();
  /// Makes the next drain() treat the dirty cards of the regions that are not condemned as roots.
  void addDirtyCards();

  bool isLive(Ref object) const override;
  void keep(Ref object) override { workers_.front().keep(object); }
  void pin(Ref object) override;
  void drain() override;
  Ref current(Ref object) const override;

  /// Sets the liveBytes of the condemned regions to what stays in them, and returns the bytes that survived
  /// of them in all.
  std::size_t settle(const std::vector<Region*>& condemned);
  /// After the last drain.
  void finish();
  const TraceTally& tally() const { return tally_; }

  /// Visits the old address of each object that was copied.
  template <class Visit>
  void forEachCopied(Visit&& visit) const {
    for (const TraceWorker& worker : workers_)
      std::for_each(worker.copied().begin(), worker.copied().end(), visit);
  }

 private:
  /// Returns false when no region is left.
  bool scanNextCards(TraceWorker& worker);
  void drainTogether();

  Heap& heap_;
  WorkerGang& gang_;
  WorkPool pool_;
  std::deque<TraceWorker> workers_;
  std::vector<std::size_t> dirtyRegions_;
  std::atomic<std::size_t> nextDirty_ = 0;
  TraceTally tally_;
};

}  // namespace gcdump::engines
