#include "gc/engines/common/no_gc_region.hpp"

#include <utility>

namespace gcdump::engines {

NoGcRegion::Start NoGcRegion::start(Allowance allowance) {
  // Threads are charged for whole slices, so they get a little more than was asked.
  const auto padded = [](std::size_t bytes) { return bytes + bytes / 20 + 64 * kKiB; };
  const std::lock_guard lock(mutex_);
  if (isStarted()) return Start::AlreadyStarted;
  allowance_ = {padded(allowance.small), padded(allowance.large)};
  spent_ = {};
  outcome_ = End::Ended;
  return Start::Started;
}

NoGcRegion::End NoGcRegion::end() {
  const std::lock_guard lock(mutex_);
  const End outcome = outcome_;
  leave(End::NotStarted);
  return outcome;
}

bool NoGcRegion::spend(Allowance bytes) {
  const std::lock_guard lock(mutex_);
  if (!holdsCollections()) return false;
  spent_ = {spent_.small + bytes.small, spent_.large + bytes.large};
  if (std::max(spent_.small, spent_.large) > threshold_) scheduleCallback(false);
  if (spent_.small > allowance_.small || spent_.large > allowance_.large) leave(End::AllowanceExceeded);
  return holdsCollections();
}

void NoGcRegion::breakByRequest() {
  const std::lock_guard lock(mutex_);
  if (holdsCollections()) leave(End::CollectionInduced);
}

NoGcRegion::Callback NoGcRegion::setCallback(gcapi::NoGcRegionCallback* callback, std::uint64_t threshold) {
  const std::lock_guard lock(mutex_);
  if (!holdsCollections()) return Callback::NotStarted;
  if (callback_ != nullptr) return Callback::AlreadyRegistered;
  if (threshold > std::max(allowance_.small, allowance_.large)) return Callback::OverAllowance;
  callback_ = callback;
  threshold_ = threshold;
  return Callback::Registered;
}

gcapi::FinalizerWork* NoGcRegion::takeWork() {
  const std::lock_guard lock(mutex_);
  return std::exchange(work_, nullptr);
}

void NoGcRegion::leave(End outcome) {
  outcome_ = outcome;
  scheduleCallback(true);
}

void NoGcRegion::scheduleCallback(bool isAbandoned) {
  if (callback_ == nullptr) return;
  callback_->isScheduled = true;
  callback_->isAbandoned = isAbandoned;
  callback_->next = work_;
  work_ = std::exchange(callback_, nullptr);
  runtime_.wakeFinalizer(true);
}

}  // namespace gcdump::engines
