// How workers share a trace, and agree that it has ended.
#pragma once

#include "gc/engines/common/object.hpp"
#include "gc/engines/phases/worker_gang.hpp"

namespace gcdump::engines {

/// A part of a big object that is yet to be scanned.
struct Slice {
  static constexpr std::size_t kStep = 4 * kKiB;

  Ref object;
  std::byte* low;
  std::byte* high;

  /// Takes the next kStep bytes from the last slice of a stack.
  static Slice takeStep(std::vector<Slice>& stack) {
    Slice step = stack.back();
    step.high = std::min(step.high, step.low + kStep);
    stack.back().low = step.high;
    if (stack.back().low == stack.back().high) stack.pop_back();
    return step;
  }
};

struct Work {
  std::vector<Ref*> slots;  ///< Each referred to a condemned object when it was added.
  std::vector<Slice> slices;

  /// Takes about half away. Returns false if there is too little to be worth sharing.
  bool split(Work& part);
};

class WorkPool {
 public:
  /// Starts a round in which worker 0 is already busy.
  void open();
  /// For the other workers. Returns false if the round is over.
  bool join();

  bool isHungry() const { return demand_.load(std::memory_order_relaxed) > 0; }
  void offer(Work work);
  /// Waits for work. Returns false once every worker has run out.
  bool await(Work& work);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Work> offers_;
  unsigned busyCount_ = 0;
  std::atomic<int> demand_ = 0;  ///< Waiting workers less offers.
  std::atomic<bool> isOver_ = false;
};

}  // namespace gcdump::engines
