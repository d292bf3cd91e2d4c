// How many finalizable instances of each type were allocated, and how many were finalized.
#pragma once

#include <array>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "gc/history/landmark.hpp"

namespace gcdump {

/// Threads call `allocated` and `finalizing` in cooperative mode. The rest is for a suspended runtime.
class FinalizationCounter {
 public:
  struct Counts {
    TypeLandmark type;
    std::uint64_t allocated = 0;
    std::uint64_t finalized = 0;
  };

  void allocated(const gcapi::Object* object);
  /// For an object that the finalizer thread takes off the queue.
  void finalizing(const gcapi::Object* object);

  void suspended();
  /// A type may be listed several times.
  std::vector<Counts> counts() const;

 private:
  /// Threads spread over several, so that they seldom wait for each other.
  struct alignas(64) Shard {
    std::mutex mutex;
    std::vector<const gcapi::Object*> untyped;
    std::unordered_map<Address, Counts> byType;
    std::size_t pruneAt = 0;

    void countTyped();
    Counts& countsOf(const TypeLandmark& type);
  };

  Shard& ownShard();

  std::array<Shard, 16> shards_;
};

}  // namespace gcdump
