#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <random>

namespace gcdump {

/// Chooses which calls to the allocator to sample. A quiet program has all of them sampled, and a busy one
/// about a thousand a second, so the cost does not grow with the rate of allocation.
class SamplePacer {
 public:
  using Clock = std::chrono::steady_clock;

  /// Counts a sample, and returns how many calls its thread is to skip before the next.
  std::uint32_t callsToSkip(Clock::time_point now) {
    paidUntil_ = std::clamp(paidUntil_ + kPrice, now, now + kDoubling * kMaxDoublings);
    const std::uint32_t stride = 1U << ((paidUntil_ - now) / kDoubling);
    // At random, or a program's loops could fall into step with the stride.
    return random_() % (2 * stride - 1);
  }

 private:
  /// Each sample runs up a debt that time pays off, and the stride doubles with each kDoubling of it.
  static constexpr Clock::duration kPrice = std::chrono::milliseconds(1);
  static constexpr Clock::duration kDoubling = 256 * kPrice;
  static constexpr int kMaxDoublings = 14;

  Clock::time_point paidUntil_;
  std::minstd_rand random_;
};

}  // namespace gcdump
