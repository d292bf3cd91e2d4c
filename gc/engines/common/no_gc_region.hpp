// The bookkeeping behind GC.TryStartNoGCRegion.
#pragma once

#include <mutex>

#include "gc/engines/common/object.hpp"

namespace gcdump::engines {

/// Bytes of small objects, and of large and pinned ones.
struct Allowance {
  std::size_t small = 0;
  std::size_t large = 0;

  /// A total that is not split up may be spent on either kind.
  static Allowance of(std::uint64_t bytes, bool isLohSizeKnown, std::uint64_t lohBytes) {
    return isLohSizeKnown ? Allowance{bytes - lohBytes, lohBytes} : Allowance{bytes, bytes};
  }
};

class NoGcRegion {
 public:
  // These are the runtime's values.
  enum class Start { Started, NoMemory, TooLarge, AlreadyStarted };
  enum class End { Ended, NotStarted, CollectionInduced, AllowanceExceeded };
  enum class Callback { Registered, NotStarted, OverAllowance, AlreadyRegistered };

  explicit NoGcRegion(gcapi::ExecutionEngine& runtime) : runtime_(runtime) {}

  /// From start() to end(), even if a collection has broken the region.
  bool isStarted() const { return outcome_ != End::NotStarted; }
  bool holdsCollections() const { return outcome_ == End::Ended; }

  Start start(Allowance allowance);
  End end();
  /// Counts an allocation. If it passes the allowance, that breaks the region and the answer is false.
  bool spend(Allowance bytes);
  void breakByRequest();

  Callback setCallback(gcapi::NoGcRegionCallback* callback, std::uint64_t threshold);
  /// The list of callbacks that the finalizer thread should run or free.
  gcapi::FinalizerWork* takeWork();

 private:
  void leave(End outcome);
  void scheduleCallback(bool isAbandoned);

  gcapi::ExecutionEngine& runtime_;
  std::mutex mutex_;
  std::atomic<End> outcome_ = End::NotStarted;  ///< What end() would say now.
  Allowance allowance_;
  Allowance spent_;
  gcapi::NoGcRegionCallback* callback_ = nullptr;
  std::size_t threshold_ = 0;
  gcapi::FinalizerWork* work_ = nullptr;
};

}  // namespace gcdump::engines
