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

  /// A notice comes when less than that much of gen2's budget is left. Zero cancels.
  void subscribe(unsigned percent) {
    const std::lock_guard lock(mutex_);
    percent_ = percent;
    stage_ = Stage::Quiet;
    changed_.notify_all();
  }

  /// Takes the share of the budget that is used up.
  void noteSpending(double share) {
    const std::lock_guard lock(mutex_);
    if (share * 100 + percent_ >= 100) enter(Stage::Approaching);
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
    if (percent_ == 0 || stage_ == stage) return;
    stage_ = stage;
    changed_.notify_all();
  }

  template <class Predicate>
  Wait wait(int milliseconds, Predicate hasCome) {
    std::unique_lock lock(mutex_);
    if (percent_ == 0) return Wait::NotApplicable;
    if (!waitUpTo(changed_, lock, milliseconds, [&] { return percent_ == 0 || hasCome(); }))
      return Wait::TimedOut;
    if (percent_ == 0) return Wait::Cancelled;
    return stage_ == Stage::EndedInBackground ? Wait::NotApplicable : Wait::Succeeded;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  unsigned percent_ = 0;
  Stage stage_ = Stage::Quiet;
};

}  // namespace gcdump::engines
