// The large-object heap, or the pinned heap: one lane, allocated by best fit and swept with gen2.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "gc/engines/common/commit_ledger.hpp"
#include "gc/engines/common/heap_figures.hpp"
#include "gc/engines/heap/heap_map.hpp"

namespace gcdump::engines {

class LargeSpace {
 public:
  struct Extent {
    Ref first = nullptr;
    std::size_t size = 0;

    Ref end() const { return first + size; }
  };
  enum class Contents { Zeroed, Any };

  LargeSpace(HeapMap& map, CommitLedger& ledger, Lane lane);

  /// Returns null at the hard limit.
  Ref allocate(std::size_t size, Contents contents);
  /// Gives back the memory of gaps beyond `keptBytes`. The program may be running.
  void trim(std::size_t keptBytes);

  Ref first() const { return map_.arena.startOf(lane_) + kHeaderSize; }
  Ref top() const { return top_; }
  std::size_t objectBytes() const { return objectBytes_; }
  std::uint64_t totalBytes() const { return totalBytes_; }
  Occupancy occupancy() const;

  // The runtime must be suspended for the rest.

  /// In address order after a sweep.
  const std::vector<Extent>& objects() const { return objects_; }
  void clearMarks() const;
  /// Frees the objects that are not marked.
  void sweep();
  void fillGaps(const Type* freeType) const;

  /// Finds room for a copy that is not next to where objects were lately. Returns null if there is none.
  Ref reserveElsewhere(std::size_t size);
  /// Moves each of objects() to its destination, in order. None may overwrite an object that is yet to move.
  void move(const std::vector<Ref>& destinations, std::optional<int> poison);

 private:
  static constexpr std::size_t kGranule = 64 * kKiB;

  std::size_t granuleOf(const std::byte* address) const {
    return static_cast<std::size_t>(address - map_.arena.startOf(lane_)) / kGranule;
  }
  std::byte* granuleStart(std::size_t granule) const {
    return map_.arena.startOf(lane_) + granule * kGranule;
  }

  Ref takeGap(std::size_t size, std::vector<Extent>& dirty);
  Ref takeTop(std::size_t size, std::vector<Extent>& dirty);
  std::size_t uncommittedBytes(Extent extent) const;
  void commit(Extent extent, std::vector<Extent>& dirty);
  void decommit(Extent gap, std::size_t& surplus);
  void rebuildGaps();

  HeapMap& map_;
  CommitLedger& ledger_;
  Lane lane_;
  std::mutex mutex_;
  std::vector<Extent> objects_;
  std::multimap<std::size_t, Ref> gaps_;  ///< By size.
  std::vector<bool> isCommitted_;         ///< By granule. The others hold zeros.
  Ref top_;
  std::size_t committedBytes_ = 0;
  std::atomic<std::size_t> objectBytes_ = 0;
  std::atomic<std::uint64_t> totalBytes_ = 0;
};

}  // namespace gcdump::engines
