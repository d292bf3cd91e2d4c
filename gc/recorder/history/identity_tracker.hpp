// Follows the objects of earlier snapshots through collections. It does nothing before the first snapshot.
#pragma once

#include <atomic>
#include <mutex>

#include "dumpfmt/capture/heap_layout.hpp"
#include "gc/interface/interface.hpp"
#include "gc/recorder/history/range_map.hpp"

namespace gcdump {

/// A snapshot marks whole regions as seen, and the marks move with the survivors. Background collections do
/// not say what died, so a mark may linger over free space. That does no harm, because whatever puts an
/// object somewhere wipes the marks there first: an allocation, or a move.
///
/// The marks change only while the runtime is suspended, so running threads read them without a lock.
class IdentityTracker {
 public:
  /// Beyond this, the tracker gives up for good. It also does when memory runs out.
  static constexpr std::size_t kMaxRanges = 4'000'000;

  explicit IdentityTracker(gcapi::Collector& collector) : collector_(collector) {}

  /// From any thread: lowers kMaxRanges to what fits, and gives up if it has had more already.
  void fitInto(std::uint64_t bytes);
  /// What it may take in a full collection, and malloc keep afterwards. After giving up, it frees that at the
  /// next suspension.
  std::uint64_t heldBytes() const { return mostRanges_ * kPeakBytesPerRange; }

  void giveUp() { state_ = State::GivenUp; }
  bool isFollowing() const { return state_ == State::Following; }
  bool hasGivenUp() const { return state_ == State::GivenUp; }

  /// From any thread in cooperative mode: memory that the allocator has handed out.
  void claimed(AddressSpan span) noexcept;

  void suspended() noexcept;
  /// Once for each heap, from that heap's thread. A collection that moves nothing may leave it out.
  void survivorsKnown(void* heap) noexcept;
  void collectionDone() noexcept;

  /// Marks what no earlier snapshot held as first seen in this one.
  void snapshotTaken(std::uint32_t sequence, const HeapLayout& frozenSegmentsAndContexts) noexcept;

  std::vector<SurvivorRange> survivors() const { return marks_.ranges(); }

 private:
  /// In a full collection a range is held as a mark, as a change, and once more while that is applied.
  static constexpr std::uint64_t kPeakBytesPerRange = 160;

  enum class State : std::uint8_t { Idle, Following, GivenUp };

  struct Change {
    std::vector<AddressSpan> erased;
    std::vector<SurvivorRange> added;
  };
  struct Walk;

  template <class Step>
  void whileFollowing(Step&& step) noexcept;
  void merge(Change& part);
  void noteRanges(std::size_t count);
  void applyChange();
  void erase(const std::vector<Region>& regions, Generation oldest);

  gcapi::Collector& collector_;
  std::atomic<State> state_ = State::Idle;
  std::atomic<std::size_t> maxRanges_ = kMaxRanges;
  std::atomic<std::size_t> mostRanges_ = 0;
  RangeMap marks_;

  std::vector<Region> regions_;  ///< As of the last suspension.
  bool hasYoungMarks_ = false;

  std::mutex mutex_;
  Change change_;
  Generation condemned_ = Generation::Unknown;  ///< Of a collection whose survivors are known.
};

}  // namespace gcdump
