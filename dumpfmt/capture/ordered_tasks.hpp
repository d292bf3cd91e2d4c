#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>

namespace gcdump {

/// Hands out numbered tasks to threads, and passes their results on in the order of the numbers, one at a
/// time. Few results are ever kept, since a thread that gets too far ahead waits.
template <class Result>
class OrderedTasks {
 public:
  OrderedTasks(std::size_t count, std::function<void(Result)> consume)
      : count_(count), consume_(std::move(consume)) {}

  /// Runs tasks until none is left. If one throws, the other threads stop too.
  void work(const std::function<Result(std::size_t)>& task) {
    std::unique_lock lock(mutex_);
    try {
      while (true) {
        progress_.wait(lock, [&] { return next_ >= count_ || next_ < consumed_ + kMaxAhead; });
        if (next_ >= count_) return;
        const std::size_t number = next_++;
        lock.unlock();
        Result result = task(number);
        lock.lock();
        waiting_.emplace(number, std::move(result));
        consumeInOrder(lock);
      }
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      next_ = count_;
      progress_.notify_all();
      throw;
    }
  }

 private:
  static constexpr std::size_t kMaxAhead = 24;

  /// The next result is out of `waiting_` while it is consumed, so no other thread finds its turn then.
  void consumeInOrder(std::unique_lock<std::mutex>& lock) {
    while (auto next = waiting_.extract(consumed_)) {
      lock.unlock();
      consume_(std::move(next.mapped()));
      lock.lock();
      ++consumed_;
      progress_.notify_all();
    }
  }

  const std::size_t count_;
  const std::function<void(Result)> consume_;
  std::mutex mutex_;
  std::condition_variable progress_;
  std::size_t next_ = 0;
  std::map<std::size_t, Result> waiting_;
  std::size_t consumed_ = 0;
};

}  // namespace gcdump
