#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "dumpfmt/base/ids.hpp"

namespace gcdump {

struct RankedObject {
  std::uint64_t key = 0;
  ObjectId object{};

  /// Larger keys come first, and equal ones in address order.
  bool operator<(const RankedObject& other) const {
    return key != other.key ? key > other.key : object < other.object;
  }
};

/// Keeps the first `limit` of the objects offered, in linear time.
class Ranking {
 public:
  explicit Ranking(std::size_t limit) : limit_(limit) {}

  bool wouldKeep(const RankedObject& candidate) const { return candidate < cutOff_; }
  void offer(const RankedObject& candidate) {
    if (!wouldKeep(candidate)) return;
    kept_.push_back(candidate);
    if (kept_.size() / 2 > limit_) trim();
  }

  std::vector<RankedObject> take() {
    if (kept_.size() > limit_) trim();
    std::sort(kept_.begin(), kept_.end());
    return std::move(kept_);
  }

 private:
  void trim() {
    const auto firstOut = kept_.begin() + static_cast<std::ptrdiff_t>(limit_);
    std::nth_element(kept_.begin(), firstOut, kept_.end());
    cutOff_ = *firstOut;
    kept_.resize(limit_);
  }

  std::size_t limit_;
  RankedObject cutOff_{0, kNone<ObjectId>};
  std::vector<RankedObject> kept_;
};

}  // namespace gcdump
