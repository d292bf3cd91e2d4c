// Which stack allocated what: every allocation on the LOH, and a sample of the others.
#pragma once

#include <mutex>
#include <thread>

#include "gc/history/sample_pacer.hpp"
#include "gc/history/sampled_objects.hpp"

namespace gcdump {

/// Threads call `allocated` in cooperative mode, so none is inside while the runtime is suspended. The other
/// functions are for that time.
class AllocationSampler {
 public:
  /// Small objects come here when they refill their thread's context, which makes a sample by bytes.
  void allocated(gcapi::Object* object, std::size_t size, bool isLarge) {
    if (!isLarge && callsToSkip != 0) {
      --callsToSkip;
    } else {
      sample(object, size, isLarge);
    }
  }

  void suspended(gcapi::Collector& collector);

  SampledObjects& objects() { return objects_; }
  const SampledObjects& objects() const { return objects_; }
  const SiteTable& sites() const { return sites_; }

 private:
  /// An object gets its type only after the allocator returns, so its sample waits for its thread's next one.
  struct Untyped {
    gcapi::Object* object = nullptr;
    std::size_t size = 0;
    SiteKey key;
  };

  void sample(gcapi::Object* object, std::size_t size, bool isLarge);
  void complete(Untyped sample);

  static inline thread_local std::uint32_t callsToSkip = 0;

  std::mutex mutex_;
  SamplePacer pacer_;
  std::unordered_map<std::thread::id, Untyped> untyped_;
  SiteTable sites_;
  SampledObjects objects_;
};

}  // namespace gcdump
