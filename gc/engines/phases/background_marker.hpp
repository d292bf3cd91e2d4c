// Marks gen2 and the large and pinned heaps while the program runs.
#pragma once

#include "gc/engines/heap/heap.hpp"
#include "gc/engines/phases/closure.hpp"
#include "gc/engines/phases/work_pool.hpp"

namespace gcdump::engines {

/// Old objects do not move meanwhile, and young ones are not followed: all of gen1 counts as roots instead.
/// The write barrier marks each page where a reference is stored, and the marker visits those pages again,
/// the last time in a pause. Whatever becomes old meanwhile counts as live.
///
/// One thread at a time, and never during a young collection.
class BackgroundMarker final : public Closure {
 public:
  explicit BackgroundMarker(Heap& heap) : heap_(heap) {}

  /// In a pause, with gen0 empty.
  void begin();
  /// After a young collection, for each region that it left survivors in.
  void noteSurvivors(const Region& region);

  /// Queues the pages that were written since the last call, and returns their number.
  std::size_t queueWrittenPages();
  /// Works until nothing is queued, and returns true, or until `interrupt` is not zero.
  bool mark(const std::atomic<unsigned>& interrupt);

  bool isLive(Ref object) const override;
  void keep(Ref object) override;
  void pin(Ref object) override { keep(object); }
  void drain() override;
  Ref current(Ref object) const override { return object; }

  /// In the last pause, with gen0 empty: makes these marks the heap's, and frees what has none.
  void sweep();
  /// After sweep(), and before the next begin(). The program may be running.
  void discardOldMarks() const;

 private:
  void visit(Ref* slot);
  void scanPart(Ref object, std::byte* low, std::byte* high);
  void revisit(std::byte* page);

  Heap& heap_;
  std::vector<Ref> candidates_;  ///< Old objects that were referred to, and may be marked already.
  std::vector<Slice> slices_;
  std::vector<std::byte*> pages_;
  std::vector<std::uint32_t> markedBytes_;  ///< By region.
};

}  // namespace gcdump::engines
