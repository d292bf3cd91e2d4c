#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <vector>

#include "dumpfmt/model/gc_state.hpp"
#include "gc/interface/engine.hpp"

namespace gcdump {

/// The segments of string literals and type objects, which no collector lists among its regions. The runtime
/// fills them even while suspended, but reports an object before anything can refer to it.
class FrozenSegments {
 public:
  void add(const gcapi::FrozenSegment* segment, const gcapi::FrozenSegmentInfo& info) {
    // A program's own segment may lie in a MemoryMappedFile, which a child does not get unless we ask.
    const std::size_t intoPage = raw(toAddress(info.base)) % getpagesize();
    madvise(info.base - intoPage, info.allocated + intoPage, MADV_DOFORK);
    const std::lock_guard lock(mutex_);
    segments_[segment] = {toAddress(info.base + info.firstObject), toAddress(info.base + info.allocated),
                          Generation::Frozen};
  }

  void grow(const gcapi::FrozenSegment* segment, const std::byte* end) {
    const std::lock_guard lock(mutex_);
    const auto found = segments_.find(segment);
    if (found != segments_.end()) found->second.end = std::max(found->second.end, toAddress(end));
  }

  void remove(const gcapi::FrozenSegment* segment) {
    const std::lock_guard lock(mutex_);
    segments_.erase(segment);
  }

  std::vector<Region> regions() const {
    const std::lock_guard lock(mutex_);
    std::vector<Region> regions;
    regions.reserve(segments_.size());
    for (const auto& segment : segments_) regions.push_back(segment.second);
    return regions;
  }

 private:
  mutable std::mutex mutex_;
  std::map<const gcapi::FrozenSegment*, Region> segments_;
};

}  // namespace gcdump
