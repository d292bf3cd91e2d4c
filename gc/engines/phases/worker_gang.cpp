#include "gc/engines/phases/worker_gang.hpp"

#include "dumpfmt/base/error.hpp"
#include "gc/system/host.hpp"

namespace gcdump::engines {

WorkerGang::WorkerGang(unsigned size) {
  try {
    for (unsigned worker = 1; worker < size; ++worker) {
      helpers_.push_back(startQuietThread("gcdump-worker", [this, worker] { serve(worker); }));
    }
  } catch (const Error&) {
    // Those that did start can do all the work.
  }
}

WorkerGang::~WorkerGang() {
  {
    const std::lock_guard lock(mutex_);
    isStopping_ = true;
  }
  posted_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void WorkerGang::serve(unsigned worker) noexcept {
  std::unique_lock lock(mutex_);
  for (std::uint64_t served = 0;;) {
    posted_.wait(lock, [&] { return isStopping_ || (job_ != nullptr && jobNumber_ != served); });
    if (isStopping_) return;
    served = jobNumber_;
    const Job& job = *job_;
    ++joinedCount_;
    lock.unlock();
    job(worker);
    lock.lock();
    if (--joinedCount_ == 0) left_.notify_one();
  }
}

void WorkerGang::run(const Job& job) {
  std::unique_lock lock(mutex_);
  job_ = &job;
  ++jobNumber_;
  lock.unlock();
  posted_.notify_all();
  job(0);
  lock.lock();
  job_ = nullptr;
  lock.unlock();
  const auto haveAllLeft = [&] { return joinedCount_ == 0; };
  if (spinUntil(haveAllLeft)) return;
  lock.lock();
  left_.wait(lock, haveAllLeft);
}

void WorkerGang::forEach(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  run([&](unsigned) {
    for (std::size_t index = next++; index < count; index = next++) task(index);
  });
}

}  // namespace gcdump::engines
