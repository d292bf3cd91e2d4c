#include "gc/engines/phases/work_pool.hpp"

namespace gcdump::engines {

bool Work::split(Work& part) {
  constexpr std::size_t kFewestSlots = 4;
  constexpr std::ptrdiff_t kMostSlots = 16 * 1024;
  if (!slices.empty() && slices.front().low + 2 * Slice::kStep <= slices.front().high) {
    Slice& slice = slices.front();
    std::byte* middle = slice.low + alignDown((slice.high - slice.low) / 2, kWord);
    part.slices.push_back({slice.object, middle, slice.high});
    slice.high = middle;
    return true;
  }
  if (slots.size() < kFewestSlots) return false;
  // The oldest entries lead to the most objects, but taking them from a deep stack would shift all the rest.
  const auto half = static_cast<std::ptrdiff_t>(slots.size() / 2);
  const auto first = half > kMostSlots ? slots.end() - kMostSlots : slots.begin();
  const auto last = first + std::min(half, kMostSlots);
  part.slots.assign(first, last);
  slots.erase(first, last);
  return true;
}

void WorkPool::open() {
  busyCount_ = 1;
  demand_ = 0;
  isOver_ = false;
}

bool WorkPool::join() {
  const std::lock_guard lock(mutex_);
  if (isOver_) return false;
  ++busyCount_;
  return true;
}

void WorkPool::offer(Work work) {
  {
    const std::lock_guard lock(mutex_);
    offers_.push_back(std::move(work));
    --demand_;
  }
  changed_.notify_one();
}

bool WorkPool::await(Work& work) {
  std::unique_lock lock(mutex_);
  ++demand_;
  if (--busyCount_ == 0 && offers_.empty()) {
    isOver_ = true;
    changed_.notify_all();
  }
  if (!isOver_ && offers_.empty()) {
    const int demand = demand_;
    lock.unlock();
    spinUntil([&] { return isOver_ || demand_ < demand; });
    lock.lock();
    changed_.wait(lock, [&] { return isOver_ || !offers_.empty(); });
  }
  if (isOver_) return false;
  ++busyCount_;
  work.slots.assign(offers_.back().slots.begin(), offers_.back().slots.end());
  work.slices = std::move(offers_.back().slices);
  offers_.pop_back();
  return true;
}

}  // namespace gcdump::engines
