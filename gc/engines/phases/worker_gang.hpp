// The threads that share a collection in server mode.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace gcdump::engines {

/// The calling thread is worker 0. The others join a job if they wake in time, so a busy machine never makes
/// a short collection wait for a thread to be scheduled.
class WorkerGang {
 public:
  using Job = std::function<void(unsigned worker)>;

  explicit WorkerGang(unsigned size);
  WorkerGang(const WorkerGang&) = delete;
  WorkerGang& operator=(const WorkerGang&) = delete;
  ~WorkerGang();

  unsigned size() const { return helpers_.size() + 1; }
  /// Worker 0 alone must be able to complete the job. Returns when every worker that joined has left it.
  void run(const Job& job);
  /// Runs `task(0)` to `task(count - 1)`.
  void forEach(std::size_t count, const std::function<void(std::size_t)>& task);

 private:
  void serve(unsigned worker) noexcept;

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable left_;
  const Job* job_ = nullptr;
  std::uint64_t jobNumber_ = 0;
  std::atomic<unsigned> joinedCount_ = 0;
  bool isStopping_ = false;
  std::vector<std::thread> helpers_;
};

/// Polls for some tens of microseconds, which is less than sleeping and being woken would take.
template <class Condition>
bool spinUntil(Condition&& isMet) {
  constexpr int kPolls = 2000;
  for (int poll = 0; poll < kPolls && !isMet(); ++poll) __builtin_ia32_pause();
  return isMet();
}

}  // namespace gcdump::engines
