// Counts the memory behind the heap against the hard limit.
#pragma once

#include <atomic>
#include <cstddef>

namespace gcdump::engines {

class CommitLedger {
 public:
  explicit CommitLedger(std::size_t limit) : limit_(limit) {}

  std::size_t committed() const { return committed_; }
  std::size_t limit() const { return limit_; }
  std::size_t headroom() const {
    const std::size_t committed = committed_;
    const std::size_t limit = limit_;
    return committed < limit ? limit - committed : 0;
  }

  [[nodiscard]] bool tryCharge(std::size_t bytes) {
    std::size_t before = committed_;
    do {
      if (bytes != 0 && before + bytes > limit_) return false;
    } while (!committed_.compare_exchange_weak(before, before + bytes));
    return true;
  }
  /// For a collection, which has made sure of its room beforehand and cannot stop halfway.
  void charge(std::size_t bytes) { committed_ += bytes; }
  void refund(std::size_t bytes) { committed_ -= bytes; }

  /// Returns false if more than that is committed.
  bool setLimit(std::size_t limit) {
    if (limit < committed_) return false;
    limit_ = limit;
    return true;
  }

 private:
  std::atomic<std::size_t> committed_ = 0;
  std::atomic<std::size_t> limit_;
};

}  // namespace gcdump::engines
