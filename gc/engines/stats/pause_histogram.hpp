// The distribution of pauses, in constant memory however long the process runs.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace gcdump::engines {

class PauseHistogram {
 public:
  void add(std::uint64_t nanoseconds) {
    const double octaves = std::log2(static_cast<double>(std::max<std::uint64_t>(nanoseconds, 1)));
    Bucket& bucket = buckets_[std::min(static_cast<std::size_t>(octaves * kPerOctave), buckets_.size() - 1)];
    ++bucket.count;
    bucket.longest = std::max(bucket.longest, nanoseconds);
    ++count_;
    total_ += nanoseconds;
  }

  std::uint64_t count() const { return count_; }
  std::uint64_t total() const { return total_; }

  /// A pause that that many percent of all do not exceed. It is at most 2.2% above the exact one.
  std::uint64_t percentile(unsigned percent) const {
    const std::uint64_t rank = (count_ * percent + 99) / 100;
    std::uint64_t passed = 0;
    for (const Bucket& bucket : buckets_) {
      passed += bucket.count;
      if (passed >= rank) return bucket.longest;
    }
    return 0;
  }

 private:
  static constexpr std::size_t kPerOctave = 32;
  static constexpr std::size_t kOctaves = 40;

  struct Bucket {
    std::uint64_t count = 0;
    std::uint64_t longest = 0;
  };

  std::array<Bucket, kPerOctave * kOctaves> buckets_{};
  std::uint64_t count_ = 0;
  std::uint64_t total_ = 0;
};

}  // namespace gcdump::engines
