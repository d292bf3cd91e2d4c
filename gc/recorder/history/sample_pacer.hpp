#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <functional>
#include <random>

namespace gcdump {

/// Chooses which calls to the allocator to sample: all of them in a program that allocates little for the
/// work it does, else one per millisecond of its CPU time. So the cost is a fixed share at any load.
class SamplePacer {
 public:
  using Duration = std::chrono::microseconds;

  static Duration processCpuTime() { return Duration(std::clock()); }

  explicit SamplePacer(std::function<Duration()> cpuTime = processCpuTime) : cpuTime_(std::move(cpuTime)) {}

  /// Counts a sample, and returns how many calls its thread is to skip before the next.
  std::uint32_t callsToSkip() {
    if (samples_++ % kSamplesPerReading == 0) now_ = cpuTime_();
    paidUntil_ = std::clamp(paidUntil_ + kPrice, now_, now_ + kDoubling * kMaxDoublings);
    const std::uint32_t stride = 1U << ((paidUntil_ - now_) / kDoubling);
    // At random, or a program's loops could fall into step with the stride.
    return random_() % (2 * stride - 1);
  }

 private:
  /// Each sample runs up a debt that CPU time pays off, and the stride doubles with each kDoubling of it.
  static constexpr Duration kPrice = std::chrono::milliseconds(1);
  static constexpr Duration kDoubling = 512 * kPrice;
  static constexpr int kMaxDoublings = 14;
  /// Reading the clock is a system call that visits every thread.
  static constexpr unsigned kSamplesPerReading = 32;

  std::function<Duration()> cpuTime_;
  unsigned samples_ = 0;
  Duration now_{};
  Duration paidUntil_{};
  std::minstd_rand random_;
};

}  // namespace gcdump
