// GC.RegisterForFullGCNotification and the two waits that go with it.
#pragma once

#include <condition_variable>
#include <mutex>

namespace gcdump::engines {

/// Waits on a condition for as long as the runtime asks, where a negative time means for ever.
template <class Predicate>
bool waitUpTo(std::condition_variable& condition, std::unique_lock<std::mutex>& lock, int milliseconds,
              Predicate isMet) {
  if (milliseconds >= 0) return condition.wait_for(lock, std::chrono::milliseconds(milliseconds), isMet);
  condition.wait(lock, isMet);
  return true;
}

class FullCollectionNotices {
 public:
  /// These are the runtime's values.
  enum class Wait { Succeeded, Failed, Cancelled, TimedOut, NotApplicable };
  enum class Stage { Quiet, Approaching, Ended, EndedInBackground };

  /// A notice comes when less than that much of a budget is left. Zeros cancel.
  void subscribe(unsigned gen2Percent, unsigned largePercent) {
    const std::lock_guard lock(mutex_);
    gen2Percent_ = gen2Percent;
    largePercent_ = largePercent;
    stage_ = Stage::Quiet;
    changed_.notify_all();
  }

  /// Takes the shares of the two budgets that are used up.
  void noteSpending(double gen2, double large) {
    const std::lock_guard lock(mutex_);
    if (gen2 * 100 + gen2Percent_ >= 100 || large * 100 + largePercent_ >= 100) enter(Stage::Approaching);
  }
  void noteEnd(Stage how) {
    const std::lock_guard lock(mutex_);
    if (stage_ == Stage::Approaching) enter(how);
  }

  Wait waitForApproach(int milliseconds) {
    return wait(milliseconds, [&] { return stage_ == Stage::Approaching; });
  }
  Wait waitForEnd(int milliseconds) {
    return wait(milliseconds, [&] { return stage_ >= Stage::Ended; });
  }

 private:
  void enter(Stage stage) {
    if (gen2Percent_ == 0 || stage_ == stage) return;
    stage_ = stage;
    changed_.notify_all();
  }

  template <class Predicate>
  Wait wait(int milliseconds, Predicate hasCome) {
    std::unique_lock lock(mutex_);
    if (gen2Percent_ == 0) return Wait::NotApplicable;
    if (!waitUpTo(changed_, lock, milliseconds, [&] { return gen2Percent_ == 0 || hasCome(); }))
      return Wait::TimedOut;
    if (gen2Percent_ == 0) return Wait::Cancelled;
    return stage_ == Stage::EndedInBackground ? Wait::NotApplicable : Wait::Succeeded;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  unsigned gen2Percent_ = 0;
  unsigned largePercent_ = 0;
  Stage stage_ = Stage::Quiet;
};

}  // namespace gcdump::engines
