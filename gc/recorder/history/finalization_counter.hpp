// How many finalizable instances of each type were allocated, and how many were finalized.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "gc/recorder/history/landmark.hpp"

namespace gcdump {

/// Threads call `allocated` and `finalizing` in cooperative mode. The rest is for a suspended runtime.
class FinalizationCounter {
 public:
  struct Counts {
    TypeLandmark type;
    std::uint64_t allocated = 0;
    std::uint64_t finalized = 0;
  };

  /// `thread` is any address that no other running thread gives.
  void allocated(const gcapi::Object* object, const void* thread);
  /// For the finalizer thread, as it takes an object off the queue.
  void finalizing(const gcapi::Object* object);

  void suspended();
  /// A type may be listed several times.
  std::vector<Counts> counts() const;

 private:
  struct alignas(64) Ledger {
    /// The first thread to come has it until the next suspension, and needs no lock.
    std::atomic<const void*> owner = nullptr;
    std::vector<const gcapi::Object*> untyped;
    std::unordered_map<Address, Counts> byType;
    std::size_t pruneAt = 0;
    /// No type is unloaded without a collection, so until then its address is enough to know it by.
    Counts* latest = nullptr;

    void add(const gcapi::Object* object);
    void countTyped();
    Counts& countsOf(const gcapi::Object* object);
  };

  static constexpr unsigned kOwnedBits = 6;
  static constexpr std::size_t kSharedLedger = 1 << kOwnedBits;
  static constexpr std::size_t kFinalizerLedger = kSharedLedger + 1;

  std::array<Ledger, kFinalizerLedger + 1> ledgers_;
  std::mutex sharedMutex_;
};

}  // namespace gcdump
