// Takes snapshots, one at a time: settle, pause, fork, and watch the child.
#pragma once

#include <atomic>
#include <mutex>

#include "dumpfmt/protocol/protocol.hpp"
#include "gc/recorder/snapshot/dump_job.hpp"

namespace gcdump {

/// Why a snapshot is taken, where memory is the reason.
struct MemoryOccasion {
  MemoryEnd end = MemoryEnd::None;
  std::uint64_t limit = 0;
  std::string warning;
};

/// A dump that only shows how the heap stood on the way to a later one. It leaves out the samples of small
/// allocations and native memory, and where memory is plentiful the next snapshot may begin while it is being
/// written.
struct Interim {
  /// Called once the dump no longer depends on what the program does.
  std::function<void()> onCaptured;
};

class Snapshotter {
 public:
  /// `process` holds what all snapshots have in common.
  Snapshotter(Layer& layer, ProcessInfo process, const HostRuntime& host)
      : layer_(layer), process_(std::move(process)), host_(host) {}

  /// Writes a dump to an open file, or throws. It gives up when `client`, if any, hangs up. The calling
  /// thread must be unknown to the runtime, with its signals blocked.
  SnapshotResult take(const SnapshotRequest& request, int file, const Channel* client,
                      const MemoryOccasion& occasion = {}, const Interim* interim = nullptr);

  /// Dates the objects that exist now as a snapshot would, and writes nothing. Returns the sequence number
  /// that it used up, or 0 during a snapshot's pause or a background collection. For any thread that is not
  /// in cooperative mode.
  std::uint32_t mark();
  /// The same, for the thread that has suspended the runtime.
  std::uint32_t markSuspended();

  /// Calls `wantsPause` unless a snapshot is under way, and suspends the program for a moment if it says so.
  void betweenSnapshots(const std::function<bool()>& wantsPause);

  /// For a process that exits: keeps it from being suspended from now on.
  void close();
  /// Waits for a snapshot that is under way, then removes the layer and closes. If it throws, all is as
  /// before.
  void removeLayer(const Channel* client);

  std::uint32_t count() const { return sequence_; }

 private:
  struct Attempt;

  std::unique_lock<std::timed_mutex> awaitTurn(const Attempt& attempt);
  /// The lock keeps an exit waiting while the runtime is collected or suspended on our behalf.
  std::unique_lock<std::timed_mutex> enterRuntime();
  void requireOpen() const;
  Footprint footprint() const;
  DumpJob prepare(const SnapshotRequest& request, int file, const Attempt& attempt);

  Layer& layer_;
  const ProcessInfo process_;
  const HostRuntime host_;
  std::timed_mutex turn_;
  std::timed_mutex runtimeUse_;
  std::atomic<bool> isClosed_ = false;
  std::atomic<std::uint32_t> sequence_ = 0;
};

}  // namespace gcdump
