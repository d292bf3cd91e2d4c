// The dumps that the hook of `gcdump check` takes of its own process.
#pragma once

#include <condition_variable>

#include "gc/recorder/snapshot/snapshotter.hpp"

namespace gcdump {

/// Tests do not wait for an interim dump to be written. The runtime would take the lull for the end of
/// start-up and compile the hot methods of host and runner again, at several times the cost of the dump.
class HookDumps {
 public:
  explicit HookDumps(Snapshotter& snapshotter) : snapshotter_(snapshotter) {}

  /// Returns when this dump and all before it are written, but for an interim one as soon as the program may
  /// go on. Throws if any has failed by then. For any thread that is not in cooperative mode.
  void take(const std::string& path, const SnapshotRequest& request, bool isInterim);

 private:
  void write(const std::string& path, const SnapshotRequest& request, const Interim* interim);

  Snapshotter& snapshotter_;
  std::mutex mutex_;
  std::condition_variable hasChanged_;
  int underWay_ = 0;
  std::string failure_;
};

}  // namespace gcdump
