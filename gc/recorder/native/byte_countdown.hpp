// Chooses allocations to sample, in proportion to their size.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace gcdump {

/// Threads count in lanes that their identity selects. Thread-local storage would need either a call that may
/// allocate or room that the host's libraries may miss. Two threads that share a lane only blur the count.
class ByteCountdown {
 public:
  /// Allocations of this size are all sampled, and of the smaller ones, one in about twice as many bytes.
  static constexpr std::uint64_t kAlwaysSampled = 64 << 10;

  /// Nearly always true, and then the allocation is not to be sampled. Otherwise call `weightOf`.
  bool passes(std::uint64_t size) {
    std::atomic<std::uint64_t>& left = ownLane().bytesLeft;
    const std::uint64_t before = left.load(std::memory_order_relaxed);
    if (size >= before || size >= kAlwaysSampled) [[unlikely]]
      return false;
    left.store(before - size, std::memory_order_relaxed);
    return true;
  }

  /// How many bytes the allocation stands for, or 0 if it is no sample after all.
  std::uint64_t weightOf(std::uint64_t size) {
    if (size >= kAlwaysSampled) return size;
    Lane& lane = ownLane();
    const std::uint64_t known = lane.random.load(std::memory_order_relaxed);
    const std::uint64_t seed = known != 0 ? known : reinterpret_cast<std::uintptr_t>(&lane);
    const std::uint64_t random = seed * 6364136223846793005 + 1442695040888963407;
    lane.random.store(random, std::memory_order_relaxed);
    // At random, or a program's loops could fall into step with it.
    const std::uint64_t interval = kAlwaysSampled + (random >> 32) % (2 * kAlwaysSampled);
    lane.bytesLeft.store(lane.bytesLeft.load(std::memory_order_relaxed) + interval - size,
                         std::memory_order_relaxed);
    return known != 0 ? 2 * kAlwaysSampled : 0;
  }

 private:
  static constexpr int kLaneBits = 10;
  struct alignas(64) Lane {
    std::atomic<std::uint64_t> bytesLeft = 0;
    std::atomic<std::uint64_t> random = 0;
  };

  Lane& ownLane() {
    return lanes_[reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer()) * 0x9e3779b97f4a7c15 >>
                  (64 - kLaneBits)];
  }

  std::array<Lane, std::size_t{1} << kLaneBits> lanes_{};
};

}  // namespace gcdump
