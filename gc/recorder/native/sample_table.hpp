// The sampled allocations that have not been freed, in a fixed amount of memory.
#pragma once

#include <array>
#include <atomic>

#include "dumpfmt/model/history.hpp"

namespace gcdump {

struct NativeAllocation {
  static constexpr std::size_t kMaxDepth = 32;

  std::uint64_t size = 0;
  std::uint64_t weight = 0;
  Moment moment{};
  std::size_t depth = 0;
  std::array<Address, kMaxDepth> stack{};
  std::array<std::uint64_t, kMaxDepth> calls{};  ///< See callsBefore.
};

/// It is empty when all its bytes are zero, and touches only as much of itself as it has needed. Nothing in
/// it waits, so a signal or a fork may come at any point.
class SampleTable {
 public:
  static constexpr std::size_t kCapacity = 4096;

  /// For one thread at a time. A full table first lets one of its samples stand for two.
  void add(Address address, const NativeAllocation& sample);
  /// For any thread, before it frees the memory. Any address will do.
  void forget(Address address) {
    if (lanesTaken_[bucketOf(address)].load(std::memory_order_relaxed) != 0) [[unlikely]]
      forgetSlowly(address);
  }

  /// Calls `visit(Address, const NativeAllocation&)`. No other thread may be running.
  template <class Visit>
  void visit(const Visit& visit) const {
    for (std::size_t slot = 0; slot < slotsTouched_; ++slot) {
      if (keys_[slot] > kLeaving) visit(Address{~keys_[slot].load()}, samples_[slot]);
    }
  }
  std::uint64_t heldBytes() const { return slotsTouched_ * sizeof(NativeAllocation); }

 private:
  static constexpr int kBucketBits = 13;
  static constexpr int kLanes = 4, kLaneBits = 16;
  static constexpr std::uint64_t kLaneMask = 0xffff;
  static constexpr std::uint64_t kVacant = 0, kLeaving = 1;

  static std::size_t bucketOf(Address address) {
    return raw(address) * 0x9e3779b97f4a7c15 >> (64 - kBucketBits);
  }
  void forgetSlowly(Address address);
  /// False if another thread came first.
  bool remove(std::size_t slot, Address address);
  void mergeTwo();
  std::uint64_t nextRandom();

  /// By bucket. Every free looks here, which is small enough to stay in the cache.
  std::array<std::atomic<std::uint8_t>, std::size_t{1} << kBucketBits> lanesTaken_{};
  /// Each has lanes with the number of a slot plus one, or with zero.
  std::array<std::atomic<std::uint64_t>, std::size_t{1} << kBucketBits> buckets_{};
  /// Addresses are inverted, or the search for lost chunks would take them for pointers.
  std::array<std::atomic<std::uint64_t>, kCapacity> keys_{};
  std::atomic<std::size_t> slotsTouched_ = 0;
  std::atomic<std::size_t> slotsTaken_ = 0;
  std::atomic<std::size_t> lastVacated_ = 0;
  std::uint64_t random_ = 0;
  std::array<NativeAllocation, kCapacity> samples_{};
};

}  // namespace gcdump
