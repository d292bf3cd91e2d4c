// Which stack allocated what, and when: every allocation on the LOH, and a sample of the others.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "gc/recorder/history/sample_pacer.hpp"
#include "gc/recorder/history/sampled_objects.hpp"

namespace gcdump {

/// Threads call `allocated` in cooperative mode, so none is inside while the runtime is suspended. The other
/// functions are for that time.
class AllocationSampler {
 public:
  /// Call it first, if no collection is going to scan `objects`.
  void useHandles(gcapi::HandleManager& manager) { handles_.emplace(manager); }

  /// Small objects come here when they refill their thread's context, which makes a sample by bytes.
  void allocated(gcapi::Object* object, std::size_t size, bool isLarge) {
    if (!isLarge && callsToSkip != 0) {
      --callsToSkip;
    } else {
      sample(object, size, isLarge);
    }
  }

  void suspended(gcapi::Collector& collector);
  void snapshotStarts(std::uint32_t sequence);
  /// After giving up, and between collections.
  void destroyHandles();

  // These four are for any thread at any time.
  Moment now() const;
  /// An estimate of the most that it has held, which is what malloc keeps.
  std::uint64_t heldBytes() const { return heldBytes_; }
  /// Stops sampling for good. The next suspension frees everything.
  void giveUp() { hasGivenUp_ = true; }
  bool hasGivenUp() const { return hasGivenUp_; }

  SampledObjects& objects() { return objects_; }
  const SampledObjects& objects() const { return objects_; }
  /// They are no part of the program.
  std::span<const gcapi::Handle> handles() const {
    return handles_ ? handles_->all() : std::span<const gcapi::Handle>();
  }
  const SiteTable& sites() const { return sites_; }
  const std::deque<Moment>& snapshots() const { return snapshots_; }

 private:
  /// An object gets its type only after the allocator returns, so its sample waits for its thread's next one.
  struct Untyped {
    gcapi::Object* object = nullptr;
    std::size_t size = 0;
    SiteKey key;
    Birth birth;
    WeakHandleId handle{};
  };
  static constexpr std::size_t kSnapshotsKept = 4096;

  void sample(gcapi::Object* object, std::size_t size, bool isLarge);
  void complete(Untyped sample);
  void sweepHandles();

  static inline thread_local std::uint32_t callsToSkip = 0;
  static inline thread_local std::uint32_t callsSkipped = 0;

  std::atomic<std::uint64_t> heldBytes_ = 0;
  std::atomic<bool> hasGivenUp_ = false;
  std::mutex mutex_;
  SamplePacer pacer_;
  std::unordered_map<std::thread::id, Untyped> untyped_;
  SiteTable sites_;
  SampledObjects objects_;
  std::optional<WeakHandles> handles_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<std::uint64_t> work_ = 0;
  std::deque<Moment> snapshots_;
  std::uint32_t sequence_ = 0;
};

}  // namespace gcdump
